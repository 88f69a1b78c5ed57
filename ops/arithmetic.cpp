#include <weft/ops/arithmetic.hpp>
#include <weft/ops/formula.hpp>

namespace weft {

Value operator+(const Operand& a, const Operand& b) {
  return formula("add", {a, b}, [](const Backward& at) { return at.adjoint; });
}

Value operator-(const Operand& a, const Operand& b) {
  return formula("subtract", {a, b},
                 [](const Backward& at) { return at.input == 0 ? at.adjoint : -at.adjoint; });
}

Value operator*(const Operand& a, const Operand& b) {
  return formula("multiply", {a, b},
                 [](const Backward& at) { return at.adjoint * at.inputs[1 - at.input]; });
}

Value operator/(const Operand& a, const Operand& b) {
  return formula("divide", {a, b}, [](const Backward& at) {
    const Value share = at.adjoint / at.inputs[1];
    return at.input == 0 ? share : -(share * at.output);
  });
}

Value operator-(const Traced& x) {
  return formula("negate", {x}, [](const Backward& at) { return -at.adjoint; });
}

Value square(const Traced& x) {
  return formula("square", {x}, [](const Backward& at) { return 2 * at.adjoint * at.inputs[0]; });
}

Value abs(const Traced& x) {
  return formula("abs", {x}, [](const Backward& at) { return at.adjoint * sign(at.inputs[0]); });
}

Value sign(const Traced& x) {
  return formula("sign", {x}, [](const Backward&) { return Value(); });
}

}  // namespace weft
