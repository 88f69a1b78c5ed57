#pragma once

#include <weft/graph/value.hpp>

#include <string_view>

namespace weft {

/// A sum of products in Einstein's notation, by NumPy's rules: "ij,kj->ik" is a times b transposed.
/// Each letter names an axis, and "..." any axes that broadcast. Without "->", the result has the
/// letters that appear once, in the order of the alphabet. The operands are multiplied in pairs,
/// those with the smallest result first.
Value einsum(std::string_view subscripts, const std::vector<Value>& operands,
             std::source_location place = WEFT_HERE);

/// The same with each operand as an argument.
template <std::convertible_to<Value>... More>
Value einsum(std::string_view subscripts, const Traced& first, const More&... more) {
  return einsum(subscripts, std::vector<Value>{first, more...}, first.place);
}

}  // namespace weft
