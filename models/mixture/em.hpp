#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/mixture/mixture.hpp>
#include <weft/models/training/summary.hpp>

namespace weft {

/// How parameters without a closed form are raised.
enum class MStep : std::uint8_t {
  newton,    ///< One Newton step, with cycles extrapolated by SQUAREM (Varadhan and Roland 2008).
  gradient,  ///< The textbook form: one step of `rate` times the gradient, divided by a number of
             ///< rows.
};

/// How Q = sum h (ln a + ln p) - penalty is raised while the posterior h, [batch, experts], is
/// fixed.
struct EmDesign {
  MStep m_step = MStep::newton;  ///< For parameters without a closed form.
  /// Updates that raise Q in closed form, to be made one list after another. The parameters that
  /// they leave out are raised by `m_step`.
  std::function<std::vector<Updates>(const Value& h)> closed_form{};
  double rate = 1;  ///< For MStep::gradient.
  /// What a parameter's gradient is divided by. By default, or if it gives nothing, all rows.
  std::function<Value(const Value& parameter, const Value& h)> rows_behind{};
};

/// Any model with hidden variables, by its two steps. The M-step's functions are given the
/// expectations as Values that stay fixed while it runs.
struct EmSteps {
  /// A scalar, or terms to be summed. `EmOptions::tolerance` is for each of its elements.
  Value log_likelihood;
  /// The E-step: what the M-step needs to know of the hidden variables, such as expected counts.
  Inputs expectations;
  /// Updates that raise Q in closed form, to be made one list after another.
  std::function<std::vector<Updates>(const Inputs& expectations)> closed_form{};
  /// Q, the expected log-likelihood of the data and the hidden variables, as a scalar. Newton's
  /// steps raise it by the parameters that `closed_form` leaves out.
  std::function<Value(const Inputs& expectations)> expected_log_likelihood{};
};

/// When `Em::fit` stops.
struct EmOptions {
  /// The most to run, counting those of `resume`. Each is an epoch in the Summary.
  Index cycles = 200;
  /// Stop once four cycles together gain less than this for each row, and any parameters without a
  /// closed form pass a test of optimality. 0 runs all cycles.
  double tolerance = 1e-4;
  std::optional<double> goal{};    ///< Stop once the objective is this or more.
  std::vector<Tensor> held_out{};  ///< A tensor for each input, to be scored after each cycle.
  /// Stop after this many cycles without a new best held-out objective. 0 is off.
  Index patience = 0;
  EpochCallback on_epoch{};                  ///< Called after each cycle.
  const InterruptFlag* interrupt = nullptr;  ///< Ends the run early.
  Summary resume{};  ///< An earlier run to go on from, with its variables in place.
};

/// Expectation maximisation (Dempster, Laird and Rubin 1977) for every parameter of a mixture, or
/// of any other model. No cycle lowers the objective, which is the Summary's history.
class Em {
 public:
  /// Compiles the steps for a mixture that depends on `inputs`.
  Em(const std::vector<Value>& inputs, const Mixture& mixture, const EmDesign& design = {},
     std::source_location place = WEFT_HERE);
  /// The same for a model that brings its own steps.
  Em(const std::vector<Value>& inputs, const EmSteps& steps,
     std::source_location place = WEFT_HERE);

  /// `data` has a tensor for each input.
  [[nodiscard]] Summary fit(const std::vector<Tensor>& data, const EmOptions& options = {}) const;

 private:
  struct Programs;
  class Cycles;
  std::shared_ptr<const Programs> programs_;
};

}  // namespace weft
