#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/training/summary.hpp>

#include <map>

namespace weft {

namespace detail {
struct QuasiNewton;
}

/// When `Lbfgs::fit` stops.
struct LbfgsOptions {
  /// The most iterations, counting those of `resume`. Each is an epoch in the Summary.
  Index iterations = 1000;
  /// Once the loss has stayed within this fraction of itself for three iterations, or cannot be
  /// lowered, the point is tested for optimality. 0 runs all iterations.
  double tolerance = 1e-7;
  std::optional<double> goal{};  ///< Stop once the loss is this or less.
  /// A tensor for each input, to be scored after each iteration.
  std::vector<Tensor> held_out{};
  /// Stop after this many iterations without a new best held-out loss. 0 is off.
  Index patience = 0;
  EpochCallback on_epoch{};                  ///< Called after each iteration.
  const InterruptFlag* interrupt = nullptr;  ///< Ends the run early.
  /// An earlier run to go on from, with its variables in place.
  Summary resume{};
};

/// Limited-memory BFGS (Nocedal 1980) on all rows at once, with a line search for the weak Wolfe
/// conditions. Its memory is variables of the graph, and its arithmetic is compiled programs.
class Lbfgs {
 public:
  /// Trains `weights` or, if there are none, every parameter that the loss depends on. The loss
  /// must be the same at every evaluation, so dropout is off and random ops repeat their numbers.
  /// `scales` gives a factor on the steps of weights that need much smaller or larger ones than the
  /// rest. That only saves time: it finds such factors itself once it stops gaining.
  Lbfgs(const std::vector<Value>& inputs, const Traced& loss,
        const std::vector<Value>& weights = {}, int memory = 10,
        const std::map<NodeId, Value>& scales = {});

  /// `data` has a tensor for each input. It starts with an empty memory unless it resumes.
  [[nodiscard]] Summary fit(const std::vector<Tensor>& data,
                            const LbfgsOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::QuasiNewton> programs_;
};

}  // namespace weft
