#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/mixture/mixture.hpp>
#include <weft/models/training/summary.hpp>

namespace weft {

enum class MStep : std::uint8_t {
  newton,    ///< One Newton step, with cycles extrapolated by SQUAREM (Varadhan and Roland 2008).
  gradient,  ///< The textbook form: one step of `rate` times the gradient, divided by a number of
             ///< rows.
};

/// How Q = sum h (ln a + ln p) - penalty is raised while the posterior h, [batch, experts], is
/// fixed.
struct EmDesign {
  MStep m_step = MStep::newton;
  /// Updates that raise Q in closed form, to be made one list after another. The parameters that
  /// they leave out are raised by `m_step`.
  std::function<std::vector<Updates>(const Value& h)> closed_form{};
  double rate = 1;
  /// What a parameter's gradient is divided by. By default, or if it gives nothing, all rows.
  std::function<Value(const Value& parameter, const Value& h)> rows_behind{};
};

struct EmOptions {
  /// The most to run, counting those of `resume`. Each is an epoch in the Summary.
  Index cycles = 200;
  /// Stop once four cycles together gain less than this for each row, and any parameters without a
  /// closed form pass a test of optimality. 0 runs all cycles.
  double tolerance = 1e-4;
  /// These and the rest are as in FitOptions, but a higher objective is better.
  std::optional<double> goal{};
  std::vector<Tensor> held_out{};
  Index patience = 0;
  EpochCallback on_epoch{};
  const InterruptFlag* interrupt = nullptr;
  Summary resume{};
};

/// Expectation maximisation (Dempster, Laird and Rubin 1977) for every parameter of a mixture. No
/// cycle lowers the objective, which is the Summary's history.
class Em {
 public:
  Em(const std::vector<Value>& inputs, const Mixture& mixture, const EmDesign& design = {});

  /// `data` has a tensor for each input.
  [[nodiscard]] Summary fit(const std::vector<Tensor>& data, const EmOptions& options = {}) const;

 private:
  struct Programs;
  class Cycles;
  std::shared_ptr<const Programs> programs_;
};

}  // namespace weft
