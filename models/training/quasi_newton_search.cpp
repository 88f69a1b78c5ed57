#include <weft/graph/transform.hpp>
#include <weft/models/training/quasi_newton_search.hpp>
#include <weft/models/training/stopping.hpp>
#include <weft/ops/arithmetic.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail {
namespace {

/// Each round of scaling halves the orders of magnitude by which weights differ. It takes the
/// larger of two samples, since one may be small by chance.
constexpr int scaling_rounds = 5;
constexpr int samples_in_a_round = 2;
/// The first settle the well-curved directions, which leaves the next to follow a flat one.
constexpr int newton_steps = 4;
/// Enough for the few outlying curvatures that uncentred inputs or a symmetric start give.
constexpr Index most_conjugate_gradients = 12;
constexpr int rayleigh_ritz_steps = 6;
/// A step down a tail divides it by e, and e^-48 is lost in f32 and in f64.
constexpr double tail_steps = 48;
/// Scaled curvatures are about 1. Near a minimum that is not quite reached, slightly negative ones
/// remain.
constexpr double clear_curvature = 0.1;

void fill_with(const Value& variable, const std::function<double()>& next) {
  Tensor storage = variable.node().data;
  dispatch_float(storage.dtype(), [&]<class T>(T) {
    for (T& element : storage.elements<T>()) element = static_cast<T>(next());
  });
}

/// Their sizes vary a little, so that no symmetry of the Hessian can cancel them.
void draw_signs(const Value& signs, Random& random) {
  fill_with(signs, [&] {
    const double size = random.uniform(0.75, 1.25);
    return random.below(2) == 0 ? -size : size;
  });
}

void set_to_basis_vector(const Value& variable, Index position) {
  Index next = 0;
  fill_with(variable, [&] { return next++ == position ? 1 : 0; });
}

QuasiNewton on_a_copy(const Computation& objective, bool maximizes) {
  const Computation copy = rewrite(objective);
  const Value& result = copy.outputs.front();
  return QuasiNewton::of(copy.inputs, maximizes ? -result : result,
                         {copy.outputs.begin() + 1, copy.outputs.end()});
}

}  // namespace

std::optional<Stop> Optimality::verdict(double most_gain, double most_predicted) const {
  if (gain > most_gain + resolution) return std::nullopt;
  const bool is_stationary = predicted_reduction <= most_predicted + 256 * resolution;
  return has_positive_curvature && is_stationary ? Stop::settled : Stop::stalled;
}

QuasiNewtonSearch::QuasiNewtonSearch(const QuasiNewton& programs, std::vector<Tensor> data,
                                     Index batch_size, Shard shard)
    : programs_(programs),
      data_(std::move(data)),
      batch_size_(batch_size),
      shard_(std::move(shard)),
      batches_(programs.evaluate, data_, batch_size, shard_),
      search_{.rounding = 4 * programs.epsilon, .survives_errors = !programs.evaluate.ranks()} {
  fill_with(programs.rows, [&] { return static_cast<double>(batches_.rows()); });
}

Tensor QuasiNewtonSearch::scalar(double number) const {
  return Tensor::full({}, number, programs_.gradient.dtype());
}

/// Clears `sum`, runs every minibatch, and gives the mean of their outputs.
double QuasiNewtonSearch::sum_over_rows(Batches& batches, const Value& sum) {
  std::fill_n(static_cast<std::byte*>(sum.node().data.data()), sum.type().bytes(), std::byte{0});
  return batches.run_all();
}

bool QuasiNewtonSearch::measure() {
  loss_ = sum_over_rows(batches_, programs_.gradient);
  return std::isfinite(loss_) && programs_.slope()[1].item() == 1;
}

void QuasiNewtonSearch::forget() {
  programs_.reset_scales();
  remembers_ = false;
}

LinePoint QuasiNewtonSearch::evaluate_at(double distance) {
  programs_.move({scalar(distance)});
  const double loss = sum_over_rows(batches_, programs_.gradient);
  return {distance, loss, programs_.slope()[0].item()};
}

std::optional<double> QuasiNewtonSearch::follow_line(double slope) {
  const std::optional<LinePoint> end =
      search_([&](double distance) { return evaluate_at(distance); }, {0, loss_, slope});
  if (!end) return std::nullopt;
  const double fall = loss_ - end->loss;
  loss_ = end->loss;
  // The slopes give a gain that is too small for the loss to show.
  return fall > search_.rounding * std::abs(loss_) ? fall
                                                   : -end->distance * (slope + *end->slope) / 2;
}

std::optional<double> QuasiNewtonSearch::step() {
  const auto try_line = [&](bool remembers) {
    return follow_line(programs_.start_next_line({scalar(remembers ? 1 : 0)})[0].item());
  };
  std::optional<double> gain = try_line(remembers_);
  if (!gain && remembers_) gain = try_line(false);  // The pairs may have misled it.
  remembers_ = true;
  return gain;
}

double QuasiNewtonSearch::look_ahead(const InterruptFlag* interrupt) {
  double total = 0;
  for (int i = 0; i < lookahead && !is_raised(interrupt); ++i) {
    const std::optional<double> gain = step();
    if (!gain) break;
    total += *gain;
  }
  return total;
}

void QuasiNewtonSearch::equilibrate_scales(HessianOperator& hessian) {
  programs_.reset_scales();
  for (int sample = 1;
       sample <= scaling_rounds * samples_in_a_round && !is_raised(hessian.interrupt); ++sample) {
    draw_signs(hessian.programs.direction, hessian.random);
    hessian.multiply();
    hessian.programs.equilibrate({scalar(sample % samples_in_a_round == 0 ? 1 : 0)});
  }
}

double QuasiNewtonSearch::run_conjugate_gradients(HessianOperator& hessian, bool for_the_gradient) {
  hessian.programs.start_conjugate_gradients({scalar(for_the_gradient ? 1 : 0)});
  const Index most = std::min(hessian.programs.direction.shape()[0], most_conjugate_gradients);
  double curvature = 1;
  for (Index i = 0; i < most && curvature > 0 && !is_raised(hessian.interrupt); ++i) {
    hessian.multiply();
    curvature = hessian.programs.conjugate_gradient_step()[0].item();
  }
  return curvature;
}

double QuasiNewtonSearch::take_newton_steps(HessianOperator& hessian) {
  if (!hessian.programs.newton) {
    run_conjugate_gradients(hessian, true);
    return follow_line(hessian.programs.start_truncated_newton_line()[0].item()).value_or(0);
  }
  const Curvature::Newton& newton = *hessian.programs.newton;
  Batches batches(newton.accumulate_hvp, data_, batch_size_, shard_);
  const Tensor& matrix = newton.hessian.node().data;
  for (Index row = 0; row < matrix.shape()[0]; ++row) {
    if (is_raised(hessian.interrupt)) return 0;
    set_to_basis_vector(hessian.programs.direction, row);
    sum_over_rows(batches, newton.sums);
    matrix.rows(row, row + 1).assign(newton.sums.node().data.rows(0, 1));
  }
  double total = 0;
  for (int i = 0; i < newton_steps; ++i) {
    if (i > 0) sum_over_rows(batches, newton.sums);
    const std::optional<double> gain = follow_line(newton.start_line({scalar(loss_)})[0].item());
    if (!gain) break;
    total += *gain;
  }
  return total;
}

/// On an exponential tail, such as that of one far row's loss, each step gains next to nothing,
/// while its curvature hides all other ways down. A long step along the last line then finds the
/// slope gone, where on a parabola it would be steep.
bool QuasiNewtonSearch::run_down_tail() {
  const double slope = programs_.start_next_line({scalar(1)})[0].item();
  const auto evaluate_far = [&](double distance) {
    LinePoint point = evaluate_at(tail_steps * distance);
    if (distance > 0 && !(std::abs(*point.slope) < -slope / 4)) point.loss = INFINITY;
    return point;
  };
  LineSearch search = search_;
  search.most_trials = 1;
  const std::optional<LinePoint> end =
      search(evaluate_far, {0, loss_ + search_.rounding * std::abs(loss_)});
  if (end) loss_ = end->loss;
  return end.has_value();
}

/// At a saddle the gradient is no guide, so the search for a way down starts from random signs.
void QuasiNewtonSearch::escape_saddle(HessianOperator& hessian, Optimality& found) {
  draw_signs(hessian.programs.direction, hessian.random);
  double curvature = run_conjugate_gradients(hessian, false);
  if (!(curvature < 0)) return;
  // The first direction that curves down may barely do so.
  hessian.programs.rayleigh_ritz_step({scalar(0)});
  for (int i = 0; i < rayleigh_ritz_steps && !is_raised(hessian.interrupt); ++i) {
    hessian.multiply();
    curvature = std::fmin(curvature, hessian.programs.rayleigh_ritz_step({scalar(1)})[0].item());
  }
  found.has_positive_curvature = curvature > -clear_curvature;
  // At a curvature of -1, this length would halve the loss. Only a fall that shows is taken.
  hessian.programs.start_negative_curvature_line({scalar(std::sqrt(std::abs(loss_)))});
  LineSearch search = search_;
  search.most_trials = 8;
  search.shrink = 0.25;
  const double lower = loss_ - 4 * search.rounding * std::abs(loss_);
  const auto end = search([&](double distance) { return evaluate_at(distance); }, {0, lower});
  if (!end) return;
  // The first fall may be slight, but off the saddle the gradient leads on.
  found.gain += loss_ - end->loss;
  loss_ = end->loss;
  found.gain += look_ahead(hessian.interrupt);
}

Optimality QuasiNewtonSearch::test_optimality(double enough, const InterruptFlag* interrupt) {
  Optimality found;
  const double start = loss_;
  std::optional<HessianOperator> hessian;
  // A Hessian that cannot be computed or solved is done without.
  const auto by_curvature = [&](const std::function<void()>& work) {
    try {
      if (hessian && found.gain <= enough) work();
    } catch (const Error&) {
      if (!search_.survives_errors) throw;
    }
  };
  if (programs_.curvature)
    hessian.emplace(
        HessianOperator{*programs_.curvature,
                        {programs_.curvature->accumulate_hvp, data_, batch_size_, shard_},
                        interrupt});
  by_curvature([&] { equilibrate_scales(*hessian); });
  found.gain = look_ahead(interrupt);
  by_curvature([&] {
    if (!run_down_tail()) return;
    equilibrate_scales(*hessian);
    remembers_ = false;
    look_ahead(interrupt);
    found.gain = std::max(found.gain, start - loss_);
  });
  by_curvature([&] { found.gain += take_newton_steps(*hessian); });
  by_curvature([&] { escape_saddle(*hessian, found); });

  const std::vector<Tensor> measures = programs_.optimality_measures();
  found.loss = loss_;
  // Falls and rises within rounding must not add up to a gain.
  found.gain =
      std::min(found.gain, std::max(start - loss_, 0.0) + search_.rounding * std::abs(loss_));
  found.predicted_reduction = measures[0].item();
  const bool is_on_plateau = hessian && measures[1].item() != 1;
  // A loss that has all but vanished is as low as it gets, however flat it is there.
  const bool has_vanished = std::abs(loss_) < 1e-30;
  found.has_positive_curvature = has_vanished || (found.has_positive_curvature && !is_on_plateau);
  found.resolution =
      16 * measures[2].item() + std::pow(64 * programs_.epsilon, 2) * std::abs(loss_);
  return found;
}

OptimalityTest::OptimalityTest(const Computation& objective, bool maximizes,
                               std::vector<Tensor> data, Index batch_size, Shard shard)
    : programs_(on_a_copy(objective, maximizes)),
      search_(programs_, std::move(data), batch_size, std::move(shard)) {}

std::optional<Optimality> OptimalityTest::run(double enough, const InterruptFlag* interrupt) {
  search_.forget();
  return search_.measure() ? std::optional(search_.test_optimality(enough, interrupt))
                           : std::nullopt;
}

}  // namespace weft::detail
