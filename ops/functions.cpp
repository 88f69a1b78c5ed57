#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/formula.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/select.hpp>

namespace weft {
namespace {

// Far out, y has rounded to its limit and has lost the slope. The kernels then take it from x.

/// g (1 - y^2), for y = tanh x.
Value tanh_slope(const Value& g, const Value& y, const Value& x) {
  return formula("tanh_slope", {g, y, x}, [](const Backward& at) {
    const Inputs& in = at.inputs;
    if (at.input == 0) return tanh_slope(at.adjoint, in[1], in[2]);
    return at.input == 1 ? -2 * at.adjoint * in[0] * in[1] : Value();
  });
}

/// g y (1 - y), for y = sigmoid x.
Value sigmoid_slope(const Value& g, const Value& y, const Value& x) {
  return formula("sigmoid_slope", {g, y, x}, [](const Backward& at) {
    const Inputs& in = at.inputs;
    if (at.input == 0) return sigmoid_slope(at.adjoint, in[1], in[2]);
    return at.input == 1 ? at.adjoint * in[0] * (1 - 2 * in[1]) : Value();
  });
}

/// For an exponent that was given as a number, and so is no node that a caller could replace.
Value fixed_pow_gradient(const Backward& at) {
  const double p = at.inputs[1].node().literal.value();
  return p == 0 || at.input == 1 ? Value() : at.adjoint * (p * pow(at.inputs[0], p - 1));
}

/// At a base of 0 the plain rules would multiply 0 by infinity.
Value pow_gradient(const Backward& at) {
  const Value& x = at.inputs[0];
  const Value& p = at.inputs[1];
  if (at.input == 1) return at.adjoint * at.output * log(where(x, x, 1));
  // p x^(p - 1), with the exponent raised from -1 to 0 where x and p are both 0.
  return at.adjoint * (p * pow(x, p - 1 + cast_like(equal(x, 0) * equal(p, 0), p)));
}

}  // namespace

Value exp(const Traced& x) {
  return formula("exp", {x}, [](const Backward& at) { return at.adjoint * at.output; });
}

Value expm1(const Traced& x) {
  return formula("expm1", {x}, [](const Backward& at) { return at.adjoint * exp(at.inputs[0]); });
}

Value log(const Traced& x) {
  return formula("log", {x}, [](const Backward& at) { return at.adjoint / at.inputs[0]; });
}

Value log1p(const Traced& x) {
  return formula("log1p", {x}, [](const Backward& at) { return at.adjoint / (1 + at.inputs[0]); });
}

Value sqrt(const Traced& x) {
  return formula("sqrt", {x}, [](const Backward& at) { return 0.5 * at.adjoint / at.output; });
}

Value pow(const Operand& base, const Operand& exponent) {
  const CallSite site(base.place);
  // The general kernel is some fifty times slower than a multiplication.
  if (const Value& x = base.value; !x.empty() && is_float(x.dtype())) {
    if (exponent.number == 1.0) return identity(x);
    if (exponent.number == 2.0) return square(x);
    if (exponent.number == 3.0) return x * square(x);
    if (exponent.number == -1.0) return 1 / x;
  }
  return formula("pow", {base, exponent}, exponent.number ? fixed_pow_gradient : pow_gradient);
}

Value floor(const Traced& x) {
  return formula("floor", {x}, [](const Backward&) { return Value(); });
}

Value sin(const Traced& x) {
  return formula("sin", {x}, [](const Backward& at) { return at.adjoint * cos(at.inputs[0]); });
}

Value cos(const Traced& x) {
  return formula("cos", {x}, [](const Backward& at) { return -at.adjoint * sin(at.inputs[0]); });
}

Value tanh(const Value& x) {
  return formula("tanh", {x}, [](const Backward& at) {
    return tanh_slope(at.adjoint, at.output, at.inputs[0]);
  });
}

Value sigmoid(const Value& x) {
  return formula("sigmoid", {x}, [](const Backward& at) {
    return sigmoid_slope(at.adjoint, at.output, at.inputs[0]);
  });
}

Value relu(const Value& x) {
  return formula("relu", {x}, [](const Backward& at) { return keep(at.adjoint, at.output); });
}

Value softplus(const Value& x) {
  return formula("softplus", {x},
                 [](const Backward& at) { return at.adjoint * sigmoid(at.inputs[0]); });
}

}  // namespace weft
