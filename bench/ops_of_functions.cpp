#include "ops.hpp"

namespace weft::bench {
namespace {

using In = const Inputs&;

struct Range {
  double low = -2;
  double high = 2;
  bool is_whole = false;
};
constexpr Range positive{0.1, 20};
constexpr Range shares{0.01, 0.99};
constexpr Range counts{0, 30, true};

/// A matrix from each range.
auto matrices(const std::vector<Range>& ranges) {
  return [=](Draw& draw) {
    std::vector<Tensor> all;
    for (const auto& [low, high, is_whole] : ranges)
      all.push_back(draw.uniform(draw.matrix(), low, high, is_whole ? DType::i32 : DType::f32)
                        .cast(DType::f32));
    return all;
  };
}

TimedOp of_one(const char* name, const std::function<Value(const Value&)>& op, Range range = {},
               std::size_t differentiated = 1) {
  return {name, matrices({range}), [=](In x) { return op(x[0]); }, differentiated};
}

}  // namespace

TimedOps timed_functions() {
  return {of_one("erf", weft::erf),
          of_one("erfc", weft::erfc),
          of_one("gelu", gelu),
          of_one("silu", silu),
          of_one("elu", elu),
          of_one("log_sigmoid", log_sigmoid),
          of_one("lgamma", weft::lgamma, positive),
          of_one("digamma", weft::digamma, positive),
          of_one("tan", weft::tan, {-1.5, 1.5}),
          of_one("asin", weft::asin, {-0.99, 0.99}),
          of_one("acos", weft::acos, {-0.99, 0.99}),
          of_one("atan", weft::atan),
          of_one("round", weft::round, {}, 0),
          of_one("isnan", weft::isnan, {}, 0),
          of_one("isfinite", weft::isfinite, {}, 0),
          {"logaddexp", matrices({{}, {}}), [](In x) { return logaddexp(x[0], x[1]); }, 2},
          {"atan2", matrices({{}, {}}), [](In x) { return atan2(x[0], x[1]); }, 2},
          {"mod", matrices({positive, {0.5, 2}}), [](In x) { return mod(x[0], x[1]); }},
          {"normal_logpdf", matrices({{}, {}, positive}),
           [](In x) { return normal_logpdf(x[0], x[1], x[2]); }, 3},
          {"student_t_logpdf", matrices({{}, positive}),
           [](In x) { return student_t_logpdf(x[0], x[1]); }, 2},
          {"gamma_logpdf", matrices({positive, positive, positive}),
           [](In x) { return gamma_logpdf(x[0], x[1], x[2]); }, 3},
          {"beta_logpdf", matrices({shares, positive, positive}),
           [](In x) { return beta_logpdf(x[0], x[1], x[2]); }, 3},
          {"dirichlet_logpdf", matrices({positive, {}}),
           [](In x) { return dirichlet_logpdf(softmax(x[1]), x[0]); }},
          {"poisson_logpmf", matrices({positive, counts}),
           [](In x) { return poisson_logpmf(x[1], x[0]); }},
          {"negative_binomial_logpmf", matrices({positive, positive, counts}),
           [](In x) { return negative_binomial_logpmf(x[2], x[0], x[1]); }, 2},
          {"binomial_logpmf", matrices({shares, counts, {30, 50, true}}),
           [](In x) { return binomial_logpmf(x[1], x[2], x[0]); }},
          {"categorical_logpmf",
           [](Draw& draw) {
             return std::vector{draw.uniform(draw.matrix()), draw.indices({draw.matrix()[0]}, 60)};
           },
           [](In x) { return categorical_logpmf(x[1], x[0]); }},
          // One class is certain, so that all sides draw the same.
          {"random_categorical", matrices({{}}),
           [](In x) {
             return random_categorical(
                 x[0] + 99 * one_hot(x[0].graph().constant(7, DType::i32), x[0].shape()[1]));
           },
           0}};
}

}  // namespace weft::bench
