# Turns the C++ blocks of a Markdown page into a program. A block that defines a type or includes a
# header goes above main. Any other is a scope of its own inside the one before.

/^```cpp$/ { inside = 1; block = sprintf("#line %d \"%s\"\n", NR + 1, FILENAME); next }

inside && /^```$/ {
  inside = 0
  if (block ~ /\n(struct|class|#include) /) {
    above = above block
  } else {
    body = body "{\n" block
    closing = closing "}"
  }
}

inside { block = block $0 "\n" }

END {
  print "#include <weft/weft.hpp>\n#include <cassert>\nusing namespace weft;"
  print above
  if (above !~ /int main/) print "int main() {\n" body closing "}"
}
