#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/formula.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/select.hpp>

namespace weft {
namespace {

/// g (1 - y^2), for y = tanh x.
Value tanh_slope(const Value& g, const Value& y) {
  return formula("tanh_slope", {g, y}, [](const Backward& at) {
    const Value& output = at.inputs[1];
    return at.input == 0 ? tanh_slope(at.adjoint, output) : -2 * at.adjoint * at.inputs[0] * output;
  });
}

/// g y (1 - y), for y = sigmoid x.
Value sigmoid_slope(const Value& g, const Value& y) {
  return formula("sigmoid_slope", {g, y}, [](const Backward& at) {
    const Value& output = at.inputs[1];
    return at.input == 0 ? sigmoid_slope(at.adjoint, output)
                         : at.adjoint * at.inputs[0] * (1 - 2 * output);
  });
}

/// At a base of 0 the plain rules would multiply 0 by infinity.
Value pow_gradient(const Backward& at) {
  const Value& x = at.inputs[0];
  const Value& p = at.inputs[1];
  if (at.input == 1) return at.adjoint * at.output * log(where(x, x, 1));
  if (const auto number = p.node().literal) {
    return *number == 0 ? Value() : at.adjoint * (p * pow(x, *number - 1));
  }
  return at.adjoint * (p * pow(x, p - 1 + cast_like(equal(x, 0) * equal(p, 0), p)));
}

}  // namespace

Value exp(const Value& x) {
  return formula("exp", {x}, [](const Backward& at) { return at.adjoint * at.output; });
}

Value expm1(const Value& x) {
  return formula("expm1", {x}, [](const Backward& at) { return at.adjoint * exp(at.inputs[0]); });
}

Value log(const Value& x) {
  return formula("log", {x}, [](const Backward& at) { return at.adjoint / at.inputs[0]; });
}

Value log1p(const Value& x) {
  return formula("log1p", {x}, [](const Backward& at) { return at.adjoint / (1 + at.inputs[0]); });
}

Value sqrt(const Value& x) {
  return formula("sqrt", {x}, [](const Backward& at) { return 0.5 * at.adjoint / at.output; });
}

Value pow(const Operand& base, const Operand& exponent) {
  // The general kernel is some fifty times slower than a multiplication.
  if (const Value& x = base.value; x && is_float(x.dtype())) {
    if (exponent.number == 1.0) return x;
    if (exponent.number == 2.0) return square(x);
    if (exponent.number == 3.0) return x * square(x);
    if (exponent.number == -1.0) return 1 / x;
  }
  return formula("pow", {base, exponent}, pow_gradient);
}

Value floor(const Value& x) {
  return formula("floor", {x}, [](const Backward&) { return Value(); });
}

Value sin(const Value& x) {
  return formula("sin", {x}, [](const Backward& at) { return at.adjoint * cos(at.inputs[0]); });
}

Value cos(const Value& x) {
  return formula("cos", {x}, [](const Backward& at) { return -at.adjoint * sin(at.inputs[0]); });
}

Value tanh(const Value& x) {
  return formula("tanh", {x}, [](const Backward& at) { return tanh_slope(at.adjoint, at.output); });
}

Value sigmoid(const Value& x) {
  return formula("sigmoid", {x},
                 [](const Backward& at) { return sigmoid_slope(at.adjoint, at.output); });
}

Value relu(const Value& x) {
  return formula("relu", {x}, [](const Backward& at) { return keep(at.adjoint, at.output); });
}

Value softplus(const Value& x) {
  return formula("softplus", {x},
                 [](const Backward& at) { return at.adjoint * sigmoid(at.inputs[0]); });
}

}  // namespace weft
