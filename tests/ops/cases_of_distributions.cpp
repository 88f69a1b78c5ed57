// The references are the textbook formulas, which hold at such moderate arguments.

#include "case_table.hpp"

#include <Eigen/LU>

#include <cmath>
#include <numbers>

namespace weft::test::cases {
namespace {

using std::lgamma;
using std::log;
using std::numbers::pi;

/// Of three matrices from 0.5 to 2, and a count for each row.
void density(Cases& cases, const char* name,
             const std::function<Value(const Value&, const Value&, const Value&, const Value&)>& op,
             double (*reference)(double, double, double, double)) {
  add(
      cases, name, {positive, positive, positive, labels},
      [=](In x) { return op(x[0], x[1], x[2], expand_dims(4 * minimum(x[3], 4), 1)); },
      [=](Ms x) {
        return generate(x[0].rows(), x[0].cols(), [&](Index i, Index j) {
          return reference(x[0](i, j), x[1](i, j), x[2](i, j), 4 * std::min(x[3](i), 4.0));
        });
      });
}

double log_choices(double n, double k) { return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1); }

}  // namespace

void add_distributions(Cases& cases) {
  using V = const Value&;
  density(
      cases, "normal_logpdf", [](V x, V a, V b, V) { return normal_logpdf(x, a, b); },
      [](double x, double a, double b, double) {
        return -std::pow((x - a) / b, 2) / 2 - log(2 * pi * b * b) / 2;
      });
  add(
      cases, "categorical_logpmf", {row, labels},
      [](In x) { return categorical_logpmf(x[1], x[0]); },
      [](Ms x) {
        return generate(x[1].rows(), 1, [&](Index i, Index) {
          return x[0](Index(x[1](i))) - log(x[0].array().exp().sum());
        });
      });

  const std::size_t first = cases.size();
  density(
      cases, "student_t_logpdf", [](V x, V a, V b, V) { return student_t_logpdf(x, 12 * a, 1, b); },
      [](double x, double a, double b, double) {
        return lgamma(6 * a + 0.5) - lgamma(6 * a) - log(12 * a * pi * b * b) / 2 -
               (6 * a + 0.5) * std::log1p(std::pow((x - 1) / b, 2) / (12 * a));
      });
  density(
      cases, "gamma_logpdf", [](V x, V a, V b, V) { return gamma_logpdf(x, 3 * a * a, b); },
      [](double x, double a, double b, double) {
        return (3 * a * a - 1) * log(x / b) - x / b - lgamma(3 * a * a) - log(b);
      });
  density(
      cases, "beta_logpdf", [](V x, V a, V b, V) { return beta_logpdf(x / 3, 3 * a * a, b); },
      [](double x, double a, double b, double) {
        return (3 * a * a - 1) * log(x / 3) + (b - 1) * log(1 - x / 3) + lgamma(3 * a * a + b) -
               lgamma(3 * a * a) - lgamma(b);
      });
  density(
      cases, "poisson_logpmf", [](V m, V, V, V k) { return poisson_logpmf(k, 5 * m); },
      [](double m, double, double, double k) { return k * log(5 * m) - 5 * m - lgamma(k + 1); });
  density(
      cases, "negative_binomial_logpmf",
      [](V m, V r, V, V k) { return negative_binomial_logpmf(k, 3 * r * r, 5 * m); },
      [](double m, double r, double, double k) {
        const double size = 3 * r * r;
        return log_choices(k + size - 1, k) - size * std::log1p(5 * m / size) -
               k * std::log1p(size / (5 * m));
      });
  density(
      cases, "binomial_logpmf", [](V p, V, V, V k) { return binomial_logpmf(k, 16, p / 3); },
      [](double p, double, double, double k) {
        return log_choices(16, k) + k * log(p / 3) + (16 - k) * log(1 - p / 3);
      });
  density(
      cases, "binomial_logit_logpmf",
      [](V z, V, V, V k) { return binomial_logit_logpmf(k, 16, z - 1); },
      [](double z, double, double, double k) {
        return log_choices(16, k) + k * (z - 1) - 16 * std::log1p(std::exp(z - 1));
      });
  add(
      cases, "dirichlet_logpdf", {positive, row},
      [](In x) { return dirichlet_logpdf(x[0] / x[0].shape()[1], x[1]); },
      [](Ms x) {
        return generate(x[0].rows(), 1, [&](Index i, Index) {
          double sum = lgamma(x[1].sum());
          for (Index j = 0; j < x[1].size(); ++j)
            sum += (x[1](j) - 1) * log(x[0](i, j) / double(x[1].size())) - lgamma(x[1](j));
          return sum;
        });
      });
  add(
      cases, "multivariate_normal_logpdf", {matrix, row, definite},
      [](In x) { return multivariate_normal_logpdf(x[0], x[1], x[2]); },
      [](Ms x) {
        const M covariance = (x[2] + x[2].transpose()) / 2;
        const M centred = generate(x[0].rows(), x[0].cols(),
                                   [&](Index i, Index j) { return x[0](i, j) - x[1](j); });
        const M weighted = centred * M(covariance.inverse());
        const double constant = log(covariance.determinant()) + double(x[1].size()) * log(2 * pi);
        return generate(x[0].rows(), 1, [&](Index i, Index) {
          return -(weighted.row(i).dot(centred.row(i)) + constant) / 2;
        });
      });
  refused_by_onnx(cases, first);
}

}  // namespace weft::test::cases
