#pragma once

#include <weft/graph/graph.hpp>
#include <weft/graph/node.hpp>
#include <weft/graph/optimizer_record.hpp>
#include <weft/models/training/schedule.hpp>

namespace weft::detail {

/// An optimiser's variables in a graph. Optimisers of one name share them, and so do unnamed ones
/// of equal kind, settings and weights.
class OptimizerState {
 public:
  /// `record` gives the kind, the settings, and any name and rate. There is at least one weight.
  OptimizerState(OptimizerRecord record, const std::vector<Value>& weights,
                 const Schedule& schedule = {});

  /// The variable "NAME.`role`", which is made with this first value if it is new.
  Value variable(const std::string& role, const Tensor& first,
                 VariableRole kind = VariableRole::optimizer);
  /// "NAME.`role`.WEIGHT", which starts at zero.
  Value beside(const Value& weight, const std::string& role);
  /// The number of steps taken so far, in f64.
  Value step();
  /// The rate of the current step.
  Value rate();

 private:
  void join_or_add(OptimizerRecord record);
  /// Marks a new variable as ours, and returns it.
  Value adopt(const Value& variable);

  Graph graph_;
  std::shared_ptr<OptimizerRecord> record_;
  /// The schedule's factor, if there is one.
  Value factor_;
};

/// A hash of the names of some variables, in their order.
std::string hash_of_names(const std::vector<Value>& variables);

/// Moves every counter that is called "step" or "NAME.step", and so the schedules that read them.
void set_step_counters(Graph graph, Index steps);

}  // namespace weft::detail
