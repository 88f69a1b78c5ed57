#include <weft/graph/error.hpp>
#include <weft/graph/sizes.hpp>
#include <weft/graph/symbols.hpp>

#include <algorithm>

namespace weft {

Sizes::Sizes(std::initializer_list<std::pair<Size, Index>> values) {
  for (const auto& [symbol, value] : values) set(symbol, value);
}

Sizes Sizes::typical(Index rows) {
  Sizes sizes(rows);
  sizes.is_typical_ = true;
  return sizes;
}

void Sizes::set(Size symbol, Index value) {
  if (value < 0) fail("{} cannot be {}", symbol, value);
  if (symbol == batch) {
    rows_ = value;
    return;
  }
  if (symbols_in(symbol) != std::vector<Index>{symbol})
    fail("{} is not a symbol, so it cannot be given a value", symbol);
  const auto place = std::ranges::lower_bound(others_, std::pair<Index, Index>(symbol, 0));
  const bool is_known = place != others_.end() && place->first == symbol;
  (is_known ? place : others_.emplace(place, symbol, 0))->second = value;
}

Index Sizes::of(Index size) const {
  if (!is_symbolic(size)) return size;
  if (size == batch) return rows_;
  const Index value = value_of(size, [&](Index symbol) -> Index {
    if (symbol == batch) return rows_;
    const auto found = std::ranges::find(others_, symbol, &std::pair<Index, Index>::first);
    if (found != others_.end()) return found->second;
    if (!is_typical_) fail("the size {} is not known; no input has it as an axis", Size(symbol));
    return 32;
  });
  return is_typical_ ? std::max<Index>(value, 1) : value;
}

Shape Sizes::of(const Shape& shape) const {
  if (!shape.has_symbols()) return shape;
  Shape exact;
  for (const Index size : shape) exact.push_back(of(size));
  return exact;
}

std::string to_string(const Sizes& sizes) {
  std::string text = fmt::format("{} rows", sizes.rows_);
  for (const auto& [symbol, value] : sizes.others_)
    text += fmt::format(", {} = {}", Size(symbol), value);
  return text;
}

}  // namespace weft
