#pragma once

#include <weft/graph/value.hpp>

#include <optional>

namespace weft {

/// A Value or a plain number, as an op receives it. A number takes the element type of the Values
/// beside it.
struct Operand {
  /// From a Value that has a name.
  Operand(const Value& node, std::source_location call = WEFT_HERE) : value(node), place(call) {}
  /// From the result of another op.
  Operand(Value&& node, std::source_location call = WEFT_HERE)
      : value(std::move(node)), is_temporary(true), place(call) {}
  /// From an op's own argument, whose place it keeps.
  Operand(const Traced& node) : value(node), place(node.place) {}
  /// From a number.
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T plain, std::source_location call = WEFT_HERE)
      : number(static_cast<double>(plain)), place(call) {}

  Value value;                   ///< Empty for a number.
  std::optional<double> number;  ///< Nothing for a Value.
  /// Whether it is the unnamed result of another op, as the `0 < x` in `0 < x < 1` is.
  bool is_temporary = false;
  std::source_location place;  ///< Of the call that it was passed to.
};

}  // namespace weft
