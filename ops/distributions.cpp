// The textbook formulas subtract logarithms of factorials that are far larger than the result. Here
// each k! is taken together with the power that it nearly cancels, as in a Poisson probability:
//
//     ln(m^k e^-m / k!) = -deviance(k, m) - factorial_rest(k)
//
// Both terms are small near the mode, and the first hardly feels a rounding of m (Loader 2000).

#include <weft/ops/bernoulli.hpp>
#include <weft/ops/call.hpp>
#include <weft/ops/logarithms.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft {
namespace {

/// A size or degrees of freedom past this changes nothing, and infinity would give NaN.
constexpr double as_good_as_infinite = 1e30;

/// The operands as nodes of the first float type among them.
template <std::size_t count>
std::array<Value, count> as_floats(std::string_view op, const Operand (&given)[count]) {
  std::vector<Operand> operands(given, given + count);
  const auto* model = std::ranges::find_if(
      given, [](const Operand& x) { return !x.value.empty() && is_float(x.value.dtype()); });
  for (Operand& x : operands) {
    if (x.value.empty() || is_float(x.value.dtype())) continue;
    x.value =
        cast(x.value, model != given + count ? model->value.dtype() : x.value.graph().dtype());
  }
  const Inputs inputs = to_inputs(op, operands);
  try {
    for (const Value& input : inputs) require_same_dtype(inputs[0], input);
    static_cast<void>(broadcast_shape(inputs));
  } catch (const Error& error) {
    fail("{}: {}", op, without_place(error.what()));
  }
  std::array<Value, count> nodes;
  std::ranges::copy(inputs, nodes.begin());
  return nodes;
}

/// The result, with the values outside the support and for parameters that are not valid.
Value restricted(const Value& result, const Value& is_outside, const Value& is_valid) {
  return where(is_outside, -INFINITY, result) + cast_like(where(is_valid, 0, NAN), result);
}

Value is_no_count(const Value& k) { return k < 0 || floor(k) < k || k == INFINITY; }

/// c[0] x + c[1] x^3 + ..., with fewer terms in f32.
Value odd_series(const Value& x, const std::array<double, 8>& c) {
  const Value step = square(x);
  std::size_t i = x.dtype() == DType::f32 ? 2 : c.size() - 1;
  Value sum = x.graph().constant(c[i], x.dtype());
  while (i-- > 0) sum = c[i] + step * sum;
  return x * sum;
}

Value at_least_one(const Value& k) { return where(k < 1, 1, k); }

/// ln k! - k ln max(k, 1) + k. It is given k + 1 too, whose digits k may have lost.
Value factorial_rest(const Value& k, const Value& next) {
  const Value logarithm = log(at_least_one(k));
  return where(k < start_of_stirling, lgamma(next) - k * (logarithm - 1),
               0.5 * logarithm + log_root_of_two_pi + odd_series(1 / k, stirling_series<8>));
}

Value factorial_rest(const Value& k) { return factorial_rest(k, k + 1); }

/// What Stirling's formula leaves out of ln Gamma(x).
Value stirling_error(const Value& x) {
  return where(x < start_of_stirling, lgamma(x) - ((x - 0.5) * log(x) - x + log_root_of_two_pi),
               odd_series(1 / x, stirling_series<8>));
}

/// `deviance`, also for an m that underflows. The logarithm of an exponential, a sigmoid or a
/// softmax holds even then, and so does a sum of logarithms.
Value far_deviance(const Value& k, const Value& m, const Value& log_m) {
  return where(m < (m.dtype() == DType::f32 ? 1e-30 : 1e-290),
               weigh(log(at_least_one(k)) - log_m, k) + (m - k), deviance(k, m));
}

/// Minus the logarithm of m^(a - 1) e^-m / Gamma(a).
Value gamma_surprise(const Value& a, const Value& m, const Value& log_m = {}) {
  return (log_m.empty() ? deviance(a - 1, m) : far_deviance(a - 1, m, log_m)) +
         factorial_rest(a - 1, a);
}

/// What a Dirichlet density has beside the `gamma_surprise` of each part at x max(total - 1, 1).
Value dirichlet_rest(const Value& total, const Operand& parts_less_one) {
  const Value k = total - 1;
  return factorial_rest(k, total) + parts_less_one * log(at_least_one(k)) + (at_least_one(k) - k);
}

/// For k successes among n trials, with the probabilities p and q = 1 - p.
Value binomial(const Value& k, const Value& n, const Value& p, const Value& q) {
  const Value others = n - k;
  return restricted((factorial_rest(n) - factorial_rest(others) - factorial_rest(k)) -
                        (deviance(k, n * p) + deviance(others, n * q)),
                    is_no_count(k) || n < k, p >= 0 && q >= 0 && !is_no_count(n));
}

/// u - ln(1 + u), given that logarithm. Near 0 it is a series in s = u / (2 + u), as the logarithm
/// is 2 artanh s.
Value above_logarithm(const Value& u, const Value& logarithm) {
  std::array<double, 8> series{};
  for (std::size_t i = 0; i < series.size(); ++i) series[i] = 2 / static_cast<double>(2 * i + 3);
  const Value s = u / (2 + u);
  return where(abs(u) < 0.2, s * (u - s * odd_series(s, series)), u - logarithm);
}

void require_last_axes(std::string_view op, const Value& a, const Value& b) {
  if (a.rank() == 0 || b.rank() == 0 || a.shape()[-1] != b.shape()[-1])
    fail("{}: {} and {} need last axes of one size, for the parts of a point", op, a, b);
}

}  // namespace

Value normal_logpdf(const Operand& x, const Operand& mean, const Operand& scale) {
  const CallSite site(x.place);
  const auto [y, centre, spread] = as_floats("normal_logpdf", {x, mean, scale});
  const Value z = (y - centre) / spread;
  return -0.5 * z * z - (log(spread) + log_root_of_two_pi);
}

Value multivariate_normal_logpdf(const Traced& x, const Traced& mean, const Traced& covariance) {
  const CallSite site(x.place);
  require_last_axes("multivariate_normal_logpdf", x, mean);
  require_last_axes("multivariate_normal_logpdf", x, covariance);
  const Value factor = cholesky(covariance);
  const Index size = x.shape()[-1];
  const Value unit = identity_matrix(x.graph(), size, factor.dtype());
  // One inverse serves all the points that share a covariance.
  const Value inverse = solve_triangular(factor, broadcast_to(unit, factor.shape()));
  const Value z = einsum("...j,...ij->...i", x - mean, inverse);
  return -0.5 * sum(square(z), -1) - (sum(log(sum(keep(factor, unit), -1)), -1) +
                                      log_root_of_two_pi * static_cast<double>(size));
}

Value student_t_logpdf(const Operand& x, const Operand& degrees, const Operand& location,
                       const Operand& scale) {
  const CallSite site(x.place);
  const auto [y, given, centre, spread] =
      as_floats("student_t_logpdf", {x, degrees, location, scale});
  const Value half = 0.5 * minimum(given, as_good_as_infinite);
  // lgamma(h + 1/2) - lgamma(h) - ln(h) / 2, which goes to 0.
  constexpr auto series = bernoulli_series<8>([](double n) {
    return (2 / static_cast<double>(1U << static_cast<unsigned>(n)) - 2) / (n * (n - 1));
  });
  const Value excess =
      where(half < start_of_stirling, lgamma(half + 0.5) - lgamma(half) - 0.5 * log(half),
            odd_series(1 / half, series));
  const Value w = (y - centre) / (spread * sqrt(2 * half));
  const Value logarithm = where(abs(w) > 1e9, 2 * log(abs(w)), log1p(square(w)));
  return (excess - log(spread) - log_root_of_two_pi) - (half + 0.5) * logarithm;
}

Value gamma_logpdf(const Operand& x, const Operand& shape, const Operand& scale) {
  const CallSite site(x.place);
  const auto [y, a, unit] = as_floats("gamma_logpdf", {x, shape, scale});
  return restricted(-gamma_surprise(a, y / unit, log(y) - log(unit)) - log(unit), y < 0,
                    a > 0 && unit > 0);
}

Value beta_logpdf(const Operand& x, const Operand& a, const Operand& b) {
  const CallSite site(x.place);
  const auto [y, first, second] = as_floats("beta_logpdf", {x, a, b});
  const Value total = first + second;
  const Value n = at_least_one(total - 1);
  return restricted(
      dirichlet_rest(total, 1) - gamma_surprise(first, n * y) - gamma_surprise(second, n * (1 - y)),
      y < 0 || y > 1, first > 0 && second > 0);
}

Value dirichlet_logpdf(const Traced& x, const Traced& concentrations) {
  const CallSite site(x.place);
  require_last_axes("dirichlet_logpdf", x, concentrations);
  const auto [y, a] = as_floats("dirichlet_logpdf", {x, concentrations});
  const Value total = sum(a, -1);
  const Value n = at_least_one(total - 1);
  const Value parts = element_count(y.graph(), {y.shape()[-1]}, y.dtype());
  // With this, the gradient by x is that of the textbook's formula off the simplex too.
  const Value excess = n * cast_like(sum(cast(y, DType::f64), -1) - 1, y);
  return restricted(dirichlet_rest(total, parts - 1) + excess -
                        sum(gamma_surprise(a, expand_dims(n, -1) * y), -1),
                    stop_gradient(min(y, -1)) < 0, stop_gradient(min(a, -1)) > 0);
}

Value poisson_logpmf(const Operand& count, const Operand& mean) {
  const CallSite site(count.place);
  const auto [k, m] = as_floats("poisson_logpmf", {count, mean});
  const Value log_m = log(m);
  const Value gap = restate_logarithm(log_m) ? far_deviance(k, m, log_m) : deviance(k, m);
  return restricted(-gap - factorial_rest(k), is_no_count(k), m >= 0);
}

/// With 1 + u = (k + r) / (m + r), it is a Poisson probability of mean m (1 + u), and terms that
/// each fall as 1 / r. So the derivatives by a large size r do not cancel either.
Value negative_binomial_logpmf(const Operand& count, const Operand& size, const Operand& mean) {
  const CallSite site(count.place);
  const auto [k, given, m] = as_floats("negative_binomial_logpmf", {count, size, mean});
  const Value r = minimum(given, as_good_as_infinite);
  const Value u = (k - m) / (m + r);
  const Value ratio = where(u < -0.5, (k + r) / (m + r), 1 + u);
  const Value logarithm = log(ratio);
  const Value poisson = -far_deviance(k, m * ratio, log(m) + logarithm) - factorial_rest(k);
  const Value rest = (stirling_error(k + r) - stirling_error(r)) -
                     (0.5 * log1p(k / r) + r * above_logarithm(u, logarithm));
  return restricted(poisson + rest, is_no_count(k) || m == INFINITY, r > 0 && m >= 0);
}

Value binomial_logpmf(const Operand& count, const Operand& trials, const Operand& probability) {
  const CallSite site(count.place);
  const auto [k, n, p] = as_floats("binomial_logpmf", {count, trials, probability});
  return binomial(k, n, p, 1 - p);
}

Value binomial_logit_logpmf(const Operand& count, const Operand& trials, const Operand& logit) {
  const CallSite site(count.place);
  const auto [k, n, z] = as_floats("binomial_logit_logpmf", {count, trials, logit});
  // Further out a sigmoid underflows, and each of the rarer outcomes costs the logit itself.
  const Value near = where(abs(z) > 60, 60 * sign(z), z);
  return binomial(k, n, sigmoid(near), sigmoid(-near)) -
         weigh(keep(abs(z) - 60, abs(z) > 60), where(z < 0, k, n - k));
}

Value categorical_logpmf(const Traced& labels, const Traced& logits) {
  const CallSite site(labels.place);
  const int classes = resolve_axis("categorical_logpmf", logits, -1);
  if (labels.dtype() != DType::i32)
    fail("categorical_logpmf: the labels {} hold {}; cast them to i32", labels, labels.dtype());
  if (labels.shape() == logits.shape().axes(0, classes)) return -cross_entropy(logits, labels);
  if (classes == 0) return gather(log_softmax(logits), labels);
  Inputs both{log_softmax(logits), expand_dims(labels, -1)};
  for (Value& x : both) {
    while (x.rank() <= std::max(classes, labels.rank())) x = expand_dims(x, 0);
  }
  return squeeze(take_along_axis(both[0], both[1], -1), -1);
}

Value random_categorical(const Traced& logits) {
  const CallSite site(logits.place);
  const int classes = resolve_axis("random_categorical", logits, -1);
  const Value reached = cumsum(softmax(logits), -1);
  const Value share =
      random_like(logits.graph(), {logits.shape().with(classes, 1), logits.dtype()});
  const Value total = max(reached, -1, true);
  return required(
      argmax(reached > share * total, -1), squeeze(total, -1) > 0,
      fmt::format("random_categorical: a row of {} has NaN, +infinity or only -infinity",
                  logits.label()));
}

}  // namespace weft
