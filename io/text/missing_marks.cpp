#include <weft/io/text/cells.hpp>
#include <weft/io/text/missing_marks.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>

#include <algorithm>

namespace weft {

MissingMarks::MissingMarks(const ReadOptions& options) : literal_(options.literal) {
  for (const std::string& mark : options.missing) {
    texts_.insert(texts_.end(), {mark, normalized(mark)});
    if (const std::optional<Number> code = parse_number(mark)) codes_.push_back(code->value);
  }
  for (std::size_t i = 1; i < options.missing.size(); ++i) {
    if (const auto whole = parse_number(options.missing[i - 1] + "," + options.missing[i], ','))
      cut_codes_.push_back(whole->value);
  }
}

bool MissingMarks::is_named(std::string_view cell) const {
  if (std::ranges::count(texts_, cell) > 0) return true;
  const std::optional<Number> number = codes_.empty() ? std::nullopt : parse_number(cell);
  return number && is_code(number->value);
}

bool MissingMarks::is_code(double number) const { return std::ranges::count(codes_, number) > 0; }

bool MissingMarks::is_cut_code(double number) const {
  return std::ranges::count(cut_codes_, number) > 0;
}

bool MissingMarks::is_literal(std::string_view cell) const {
  return std::ranges::count(literal_, cell) > 0;
}

}  // namespace weft
