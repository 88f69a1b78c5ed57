#pragma once

#include <algorithm>
#include <string_view>

namespace weft {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Removes the characters at the start of the text that pass the test, and returns them.
template <class Test>
std::string_view take_while(std::string_view& text, Test test) {
  const std::string_view run(text.begin(), std::ranges::find_if_not(text, test));
  text.remove_prefix(run.size());
  return run;
}

/// Removes the prefix if it is there, and says whether it was.
inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text.remove_prefix(prefix.size());
  return is_there;
}

}  // namespace weft
