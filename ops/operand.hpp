#pragma once

#include <weft/graph/value.hpp>

#include <type_traits>

namespace weft {

/// A Value or a plain number. A number takes the element type of the Values beside it.
struct Operand {
  Operand(Value node) : value(std::move(node)) {}

  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T plain) : number(static_cast<double>(plain)) {}

  Value value;
  std::optional<double> number;
};

}  // namespace weft
