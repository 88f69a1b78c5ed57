#include <weft/graph/node.hpp>
#include <weft/models/training/driver.hpp>
#include <weft/models/training/lbfgs.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/models/training/quasi_newton_search.hpp>
#include <weft/models/training/stopping.hpp>

#include <cmath>

namespace weft {
namespace {

using detail::QuasiNewtonSearch;

constexpr Index most_level_iterations = 30;

/// An epoch is one step or, once steps gain little, one test of optimality.
class LbfgsMethod final : public detail::Method {
 public:
  LbfgsMethod(const detail::QuasiNewton& programs, const std::vector<Tensor>& data,
              double tolerance)
      : programs_(programs),
        search_(programs, data),
        tolerance_(tolerance),
        final_loss_(programs.final_loss.node().data) {}

  void start(const Summary& summary) override {
    if (summary.history.empty()) {
      search_.forget();
      final_loss_.elements<double>()[0] = std::numeric_limits<double>::max();
    }
    if (!search_.measure()) {
      fail(
          "lbfgs: the {} is not finite at the weights that it starts from; start elsewhere, or "
          "find the cause with stop_at_nan",
          std::isfinite(search_.loss()) ? "gradient" : "loss");
    }
    is_on_other_data_ = !(std::abs(search_.loss() - summary.loss()) <=
                          1e3 * programs_.epsilon * std::abs(summary.loss()));
    if (summary.stop == Stop::settled && !is_on_other_data_) verdict_ = Stop::settled;
  }

  std::optional<double> run_epoch(Summary& summary) override {
    const double first = summary.history.empty() ? search_.loss() : summary.history.front();
    const bool is_finished = tolerance_ == 0 && search_.loss() == final_loss_.item();
    const bool is_level =
        has_levelled(summary.history, std::max(tolerance_, 4 * programs_.epsilon));
    verdict_.reset();
    bool needs_test = false;
    if (!is_finished) {
      const bool tries_a_step = !is_level || is_on_other_data_;
      const bool has_stepped = tries_a_step && search_.step().has_value();
      needs_test = !has_stepped;
    }
    if (needs_test) {
      test_optimality(first);
      // Steps that only the slopes can judge may wander in a flat valley for ever.
      if (!verdict_ && !is_on_other_data_ &&
          has_levelled(summary.history, programs_.epsilon, most_level_iterations))
        verdict_ = Stop::stalled;
      if (verdict_) final_loss_.elements<double>()[0] = search_.loss();
    }
    if (is_on_other_data_) {
      is_on_other_data_ = false;
      return search_.loss();
    }
    // A step that only the slopes could judge may raise the loss by its rounding.
    return std::min(search_.loss(), summary.loss());
  }

  std::optional<Stop> check_convergence(const Summary& /*summary*/) override {
    return tolerance_ > 0 ? verdict_ : std::nullopt;
  }

 private:
  /// A constant in the loss means nothing, so gains are held against the fall so far if that is
  /// less.
  void test_optimality(double first_loss) {
    const double share = QuasiNewtonSearch::lookahead * tolerance_;
    const detail::Optimality found =
        search_.test_optimality(std::max(share, programs_.epsilon) * std::abs(search_.loss()));
    const double size = std::abs(found.loss);
    const double fall = std::abs(first_loss - found.loss);
    verdict_ =
        found.verdict(share * std::min(size, fall), std::sqrt(tolerance_) * std::max(size, fall));
  }

  const detail::QuasiNewton& programs_;
  QuasiNewtonSearch search_;
  double tolerance_;
  Tensor final_loss_;
  /// Whether the history, if there is one, is of another loss than the one here.
  bool is_on_other_data_ = false;
  std::optional<Stop> verdict_;
};

}  // namespace

Lbfgs::Lbfgs(const std::vector<Value>& inputs, const Traced& loss,
             const std::vector<Value>& weights, int memory, const std::map<NodeId, Value>& scales) {
  const CallSite site(loss.place);
  if (memory < 1 || memory > 1000) fail("lbfgs: the memory must be from 1 to 1000, not {}", memory);
  const std::vector<Value> trained = weights.empty() ? parameters_of(loss) : weights;
  if (trained.empty()) fail_at(loss, "lbfgs: {} depends on no parameter", loss.label());
  programs_ = std::make_shared<const detail::QuasiNewton>(
      detail::QuasiNewton::of(inputs, loss, trained, memory, scales));
}

Summary Lbfgs::fit(const std::vector<Tensor>& data, const LbfgsOptions& options) const {
  LbfgsMethod method(*programs_, data, options.tolerance);
  return train(method,
               {.program = programs_->evaluate,
                .variables = programs_->weights,
                .data = data,
                .is_monotonic = true},
               {options.iterations, options});
}

}  // namespace weft
