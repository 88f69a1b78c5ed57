#include "case_table.hpp"

#include <cmath>

namespace weft::test::cases {
namespace {

void unary(Cases& cases, const char* name, Sample sample,
           const std::function<Value(const Value&)>& op, double (*reference)(double)) {
  add(
      cases, name, {sample}, [=](In x) { return op(x[0]); },
      [=](Ms x) { return M(x[0].unaryExpr(reference)); });
}

void binary(Cases& cases, const std::string& name, Sample first,
            Value (*op)(const Operand&, const Operand&), double (*reference)(double, double)) {
  const auto apply = [=](In x) { return op(x[0], x[1]); };
  const auto against = [=](const std::function<double(const M&, Index, Index)>& second) {
    return [=](Ms x) {
      return generate(x[0].rows(), x[0].cols(),
                      [&](Index i, Index j) { return reference(x[0](i, j), second(x[1], i, j)); });
    };
  };
  add(cases, name, {first, positive}, apply,
      against([](const M& b, Index i, Index j) { return b(i, j); }));
  add(cases, name + " with a row", {first, row}, apply,
      against([](const M& b, Index, Index j) { return b(j); }));
  add(cases, name + " with a column", {first, column}, apply,
      against([](const M& b, Index i, Index) { return b(i); }));
  add(
      cases, name + " of a number", {positive}, [=](In x) { return op(1.25, x[0]); },
      [=](Ms x) { return M(x[0].unaryExpr([=](double b) { return reference(1.25, b); })); });
}

}  // namespace

void add_elementwise(Cases& cases) {
  unary(cases, "negate", matrix, [](const Value& x) { return -x; }, [](double x) { return -x; });
  unary(cases, "square", matrix, square, [](double x) { return x * x; });
  unary(cases, "abs", matrix, weft::abs, std::abs);
  unary(cases, "sign", matrix, sign, [](double x) { return std::copysign(1.0, x); });
  unary(cases, "floor", matrix, weft::floor, std::floor);
  unary(cases, "exp", matrix, weft::exp, std::exp);
  unary(cases, "expm1", matrix, weft::expm1, std::expm1);
  unary(cases, "log", positive, weft::log, std::log);
  unary(cases, "log1p", positive, weft::log1p, std::log1p);
  unary(cases, "sqrt", positive, weft::sqrt, std::sqrt);
  unary(cases, "sin", matrix, weft::sin, std::sin);
  unary(cases, "cos", matrix, weft::cos, std::cos);
  unary(cases, "tanh", matrix, weft::tanh, std::tanh);
  unary(cases, "sigmoid", matrix, sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); });
  unary(cases, "relu", matrix, relu, [](double x) { return std::max(x, 0.0); });
  unary(cases, "softplus", matrix, softplus, [](double x) { return std::log1p(std::exp(x)); });
  unary(cases, "erf", matrix, weft::erf, std::erf);
  unary(cases, "silu", matrix, silu, [](double x) { return x / (1 + std::exp(-x)); });
  unary(cases, "gelu", matrix, gelu, [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; });
  unary(
      cases, "clip", matrix, [](const Value& x) { return clip(x, -1, 0.5); },
      [](double x) { return std::clamp(x, -1.0, 0.5); });
  unary(
      cases, "where", matrix, [](const Value& x) { return where(x > 0, x * 3, -1); },
      [](double x) { return x > 0 ? 3 * x : -1; });
  unary(
      cases, "pow by a number", positive, [](const Value& x) { return pow(x, 3) + pow(x, 1.5); },
      [](double x) { return x * x * x + std::pow(x, 1.5); });
  unary(
      cases, "cast", matrix,
      [](const Value& x) { return cast_like(cast(x, DType::i32) * 3 - 1, x); },
      [](double x) { return std::trunc(x) * 3 - 1; });

  binary(cases, "add", matrix, operator+, [](double a, double b) { return a + b; });
  binary(cases, "subtract", matrix, operator-, [](double a, double b) { return a - b; });
  binary(cases, "multiply", matrix, operator*, [](double a, double b) { return a * b; });
  binary(cases, "divide", matrix, operator/, [](double a, double b) { return a / b; });
  binary(cases, "pow", positive, pow, std::pow);
  binary(cases, "maximum", matrix, maximum, std::fmax);
  binary(cases, "minimum", matrix, minimum, std::fmin);
  binary(cases, "less", matrix, less, [](double a, double b) -> double { return a < b; });
  binary(cases, "greater", matrix, greater, [](double a, double b) -> double { return a > b; });
  binary(cases, "less_equal", matrix, less_equal,
         [](double a, double b) -> double { return a <= b; });
  add(
      cases, "equal", {labels}, [](In x) { return equal(x[0], 0); },
      [](Ms x) { return M((x[0].array() == 0).cast<double>()); });
}

}  // namespace weft::test::cases
