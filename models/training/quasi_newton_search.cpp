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
constexpr int lowering_steps = 6;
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

QuasiNewton on_a_copy(const Computation& objective, bool maximizes) {
  const Computation copy = rewrite(objective);
  const Value& result = copy.outputs.front();
  return QuasiNewton::of(copy.inputs, maximizes ? -result : result,
                         {copy.outputs.begin() + 1, copy.outputs.end()});
}

}  // namespace

std::optional<Stop> Examination::verdict(double most_gain, double most_promise) const {
  if (gain > most_gain + resolution) return std::nullopt;
  return curves_up && promise <= most_promise + 256 * resolution ? Stop::settled : Stop::stalled;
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

LinePoint QuasiNewtonSearch::go(double distance) {
  programs_.move({scalar(distance)});
  const double loss = sum_over_rows(batches_, programs_.gradient);
  return {distance, loss, programs_.slope()[0].item()};
}

std::optional<double> QuasiNewtonSearch::follow_line(double slope) {
  const std::optional<LinePoint> end =
      search_([&](double distance) { return go(distance); }, {0, loss_, slope});
  if (!end) return std::nullopt;
  const double fall = loss_ - end->loss;
  loss_ = end->loss;
  // The slopes give a gain that is too small for the loss to show.
  return fall > search_.rounding * std::abs(loss_) ? fall
                                                   : -end->distance * (slope + *end->slope) / 2;
}

std::optional<double> QuasiNewtonSearch::step() {
  const auto try_turn = [&](bool remembers) {
    return follow_line(programs_.turn({scalar(remembers ? 1 : 0)})[0].item());
  };
  std::optional<double> gain = try_turn(remembers_);
  if (!gain && remembers_) gain = try_turn(false);  // The pairs may have misled it.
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

void QuasiNewtonSearch::balance_scales(Bending& bending) {
  programs_.reset_scales();
  for (int sample = 1;
       sample <= scaling_rounds * samples_in_a_round && !is_raised(bending.interrupt); ++sample) {
    draw_signs(bending.programs.probe, bending.random);
    bending.bend();
    bending.programs.rescale({scalar(sample % samples_in_a_round == 0 ? 1 : 0)});
  }
}

double QuasiNewtonSearch::run_conjugate_gradients(Bending& bending, bool for_the_gradient) {
  bending.programs.start_solving({scalar(for_the_gradient ? 1 : 0)});
  const Index most = std::min(bending.programs.probe.shape()[0], most_conjugate_gradients);
  double curvature = 1;
  for (Index i = 0; i < most && curvature > 0 && !is_raised(bending.interrupt); ++i) {
    bending.bend();
    curvature = bending.programs.solve_on()[0].item();
  }
  return curvature;
}

double QuasiNewtonSearch::take_newton_steps(Bending& bending) {
  if (!bending.programs.newton) {
    run_conjugate_gradients(bending, true);
    return follow_line(bending.programs.turn_to_solution()[0].item()).value_or(0);
  }
  const Curvature::Newton& newton = *bending.programs.newton;
  Batches batches(newton.bend, data_, batch_size_, shard_);
  const Tensor& hessian = newton.hessian.node().data;
  for (Index row = 0; row < hessian.shape()[0]; ++row) {
    if (is_raised(bending.interrupt)) return 0;
    fill_with(bending.programs.probe, [&, i = Index{0}]() mutable { return i++ == row ? 1 : 0; });
    sum_over_rows(batches, newton.sums);
    hessian.rows(row, row + 1).assign(newton.sums.node().data.rows(0, 1));
  }
  double total = 0;
  for (int i = 0; i < newton_steps; ++i) {
    if (i > 0) sum_over_rows(batches, newton.sums);
    const std::optional<double> gain = follow_line(newton.turn({scalar(loss_)})[0].item());
    if (!gain) break;
    total += *gain;
  }
  return total;
}

/// On an exponential tail, such as that of one far row's loss, each step gains next to nothing,
/// while its curvature hides all other ways down. A long step along the last line then finds the
/// slope gone, where on a parabola it would be steep.
bool QuasiNewtonSearch::run_down_tail() {
  const double slope = programs_.turn({scalar(1)})[0].item();
  const auto go_far = [&](double distance) {
    LinePoint point = go(tail_steps * distance);
    if (distance > 0 && !(std::abs(*point.slope) < -slope / 4)) point.loss = INFINITY;
    return point;
  };
  LineSearch search = search_;
  search.most_trials = 1;
  const std::optional<LinePoint> end =
      search(go_far, {0, loss_ + search_.rounding * std::abs(loss_)});
  if (end) loss_ = end->loss;
  return end.has_value();
}

/// At a saddle the gradient is no guide, so the search for a way down starts from random signs.
void QuasiNewtonSearch::leave_saddle(Bending& bending, Examination& found) {
  draw_signs(bending.programs.probe, bending.random);
  double curvature = run_conjugate_gradients(bending, false);
  if (!(curvature < 0)) return;
  // The first direction that curves down may barely do so.
  bending.programs.lower({scalar(0)});
  for (int i = 0; i < lowering_steps && !is_raised(bending.interrupt); ++i) {
    bending.bend();
    curvature = std::fmin(curvature, bending.programs.lower({scalar(1)})[0].item());
  }
  found.curves_up = curvature > -clear_curvature;
  // At a curvature of -1, this length would halve the loss. Only a fall that shows is taken.
  bending.programs.turn_aside({scalar(std::sqrt(std::abs(loss_)))});
  LineSearch search = search_;
  search.most_trials = 8;
  search.shrink = 0.25;
  const double lower = loss_ - 4 * search.rounding * std::abs(loss_);
  const auto end = search([&](double distance) { return go(distance); }, {0, lower});
  if (!end) return;
  // The first fall may be slight, but off the saddle the gradient leads on.
  found.gain += std::exchange(loss_, end->loss) - end->loss;
  found.gain += look_ahead(bending.interrupt);
}

Examination QuasiNewtonSearch::examine(double enough, const InterruptFlag* interrupt) {
  Examination found;
  const double start = loss_;
  std::optional<Bending> bending;
  // A Hessian that cannot be computed or solved is done without.
  const auto by_curvature = [&](const std::function<void()>& work) {
    try {
      if (bending && found.gain <= enough) work();
    } catch (const Error&) {
      if (!search_.survives_errors) throw;
    }
  };
  if (programs_.curvature)
    bending.emplace(Bending{
        *programs_.curvature, {programs_.curvature->bend, data_, batch_size_, shard_}, interrupt});
  by_curvature([&] { balance_scales(*bending); });
  found.gain = look_ahead(interrupt);
  by_curvature([&] {
    if (!run_down_tail()) return;
    balance_scales(*bending);
    remembers_ = false;
    look_ahead(interrupt);
    found.gain = std::max(found.gain, start - loss_);
  });
  by_curvature([&] { found.gain += take_newton_steps(*bending); });
  by_curvature([&] { leave_saddle(*bending, found); });

  const std::vector<Tensor> appraisal = programs_.appraise();
  found.loss = loss_;
  // Falls and rises within rounding must not add up to a gain.
  found.gain =
      std::min(found.gain, std::max(start - loss_, 0.0) + search_.rounding * std::abs(loss_));
  found.promise = appraisal[0].item();
  // A loss that has all but vanished is as low as it gets, however flat it is there.
  const bool has_vanished = std::abs(loss_) < 1e-30;
  found.curves_up = has_vanished || (found.curves_up && (!bending || appraisal[1].item() == 1));
  found.resolution =
      16 * appraisal[2].item() + std::pow(64 * programs_.epsilon, 2) * std::abs(loss_);
  return found;
}

Examiner::Examiner(const Computation& objective, bool maximizes, std::vector<Tensor> data,
                   Index batch_size, Shard shard)
    : programs_(on_a_copy(objective, maximizes)),
      search_(programs_, std::move(data), batch_size, std::move(shard)) {}

std::optional<Examination> Examiner::examine(double enough, const InterruptFlag* interrupt) {
  search_.forget();
  return search_.measure() ? std::optional(search_.examine(enough, interrupt)) : std::nullopt;
}

}  // namespace weft::detail
