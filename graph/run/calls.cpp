#include <weft/graph/node.hpp>
#include <weft/graph/optimizer_record.hpp>
#include <weft/graph/run/calls.hpp>

#include <algorithm>
#include <set>

namespace weft::detail {

Calls::Calls(const Computation& computation) : scheduled_(optimizers_in(computation)) {
  for (NodeId id = 0; id < computation.graph.size(); ++id)
    draws_ = draws_ || computation.graph[id].node().kind == Node::Kind::call;
  if (!std::ranges::all_of(scheduled_, [](const auto& one) { return bool(one->has_run_out); }))
    scheduled_.clear();
}

void Calls::require_a_rate() {
  if (!std::ranges::all_of(scheduled_, &OptimizerRecord::resumes)) return;
  if (std::ranges::all_of(scheduled_, [](const auto& one) { return one->has_run_out(); })) {
    fail(
        "{}: its schedule has run out, so the rate is 0 and nothing would be learned; lengthen the "
        "schedule, or start a new one: load with load_parameters, or give the optimiser another "
        ".name",
        scheduled_.front()->name);
  }
  for (const auto& optimizer : scheduled_) optimizer->resumes = false;
}

std::vector<std::shared_ptr<OptimizerRecord>> optimizers_in(const Computation& computation) {
  std::vector<std::shared_ptr<OptimizerRecord>> optimizers;
  if (computation.updates.empty()) return optimizers;
  std::set<const OptimizerRecord*> seen{nullptr};
  for (const Value& variable : computation.graph.variables()) {
    const std::shared_ptr<OptimizerRecord>& optimizer = variable.node().optimizer;
    if (seen.insert(optimizer.get()).second) optimizers.push_back(optimizer);
  }
  return optimizers;
}

}  // namespace weft::detail
