#pragma once

#include <weft/graph/value.hpp>

#include <type_traits>

namespace weft {

/// A Value or a plain number. A number takes the element type of the Values beside it.
struct Operand {
  Operand(const Value& node) : value(node) {}
  Operand(Value&& node) : value(std::move(node)), is_temporary(true) {}

  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T plain) : number(static_cast<double>(plain)) {}

  Value value;
  std::optional<double> number;
  /// Whether it is the unnamed result of another op, as the `0 < x` in `0 < x < 1` is.
  bool is_temporary = false;
};

}  // namespace weft
