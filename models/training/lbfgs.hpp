#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/training/summary.hpp>

#include <map>

namespace weft {

struct LbfgsOptions {
  /// The most iterations, counting those of `resume`. Each is an epoch in the Summary.
  Index iterations = 1000;
  /// Stop once the loss has stayed within this fraction of itself for three iterations, or can no
  /// longer be lowered. 0 runs all iterations.
  double tolerance = 1e-7;
  EpochCallback on_epoch{};
  const InterruptFlag* interrupt = nullptr;
  /// An earlier run to go on from, with its variables in place.
  Summary resume{};
};

/// Limited-memory BFGS (Nocedal 1980) on all rows at once, with a line search for the weak Wolfe
/// conditions. Its memory is variables of the graph, and its arithmetic is compiled programs.
class Lbfgs {
 public:
  /// Trains `weights` or, if there are none, every parameter that the loss depends on. The loss
  /// must be the same at every evaluation, so dropout is off. `scales` tells, for any weights that
  /// need much smaller or larger steps than the rest, a factor on those steps.
  Lbfgs(const std::vector<Value>& inputs, const Value& loss, const std::vector<Value>& weights = {},
        int memory = 10, const std::map<NodeId, Value>& scales = {});

  /// `data` has a tensor for each input. It starts with an empty memory unless it resumes.
  [[nodiscard]] Summary fit(const std::vector<Tensor>& data,
                            const LbfgsOptions& options = {}) const;

 private:
  struct Programs;
  std::shared_ptr<const Programs> programs_;
};

}  // namespace weft
