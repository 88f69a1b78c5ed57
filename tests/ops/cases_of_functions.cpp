#include "case_table.hpp"

#include <cmath>

namespace weft::test::cases {
namespace {

OpCase& unary(Cases& cases, const char* name, Sample sample,
              const std::function<Value(const Value&)>& op, double (*reference)(double)) {
  return add(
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

/// By its series, after 60 steps up. The derivatives are tested against differences.
double exact_digamma(double x) {
  const long double y = x + 60.0L;
  long double sum = std::log(y) - 1 / (2 * y) - 1 / (12 * y * y) + 1 / (120 * y * y * y * y) -
                    1 / (252 * std::pow(y, 6));
  for (int i = 0; i < 60; ++i) sum -= 1 / (x + static_cast<long double>(i));
  return static_cast<double>(sum);
}

void add_special_functions(Cases& cases) {
  unary(cases, "elu", matrix, elu, [](double x) { return x > 0 ? x : std::expm1(x); });
  unary(cases, "log_sigmoid", matrix, log_sigmoid,
        [](double x) { return -std::log1p(std::exp(-x)); });
  unary(cases, "atan", matrix, weft::atan, std::atan);
  unary(
      cases, "tan", matrix, [](const Value& x) { return tan(x / 2); },
      [](double x) { return std::tan(x / 2); });
  unary(
      cases, "asin", matrix, [](const Value& x) { return asin(x / 3); },
      [](double x) { return std::asin(x / 3); });
  unary(
      cases, "acos", matrix, [](const Value& x) { return acos(x / 3); },
      [](double x) { return std::acos(x / 3); });
  unary(
      cases, "isnan", matrix, [](const Value& x) { return isnan(sqrt(x)); },
      [](double x) -> double { return x < 0; });
  unary(
      cases, "isfinite", matrix, [](const Value& x) { return isfinite(1 / relu(x)); },
      [](double x) -> double { return x > 0; });
  unary(cases, "round", matrix, weft::round, std::nearbyint);
  unary(cases, "ceil", matrix, weft::ceil, std::ceil);

  const std::size_t first = cases.size();
  unary(cases, "erfc", matrix, weft::erfc, std::erfc);
  unary(
      cases, "lgamma", positive, [](const Value& x) { return lgamma(6 * x - 2.5) / 8; },
      [](double x) { return std::lgamma(6 * x - 2.5) / 8; });
  unary(
      cases, "digamma", positive, [](const Value& x) { return digamma(6 * x - 2.5); },
      [](double x) { return exact_digamma(6 * x - 2.5); });
  binary(cases, "atan2", matrix, atan2, std::atan2);
  binary(cases, "logaddexp", matrix, logaddexp,
         [](double a, double b) { return std::log(std::exp(a) + std::exp(b)); });
  binary(cases, "mod", matrix, mod, [](double a, double b) { return a - b * std::floor(a / b); });
  refused_by_onnx(cases, first);
}

}  // namespace

void add_elementwise(Cases& cases) {
  add_special_functions(cases);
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
