// What a forward loop saves has left the near caches by the time that its gradient loads it. So
// products are saved, and the functions of them are computed again:
//
//     z = matmul(h, u) + x;  y = tanh(z)   ->   save z

#include <weft/autodiff/loops/saving.hpp>
#include <weft/graph/liveness.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/builtin.hpp>

#include <map>
#include <set>

namespace weft::detail {
namespace {

/// In nanoseconds, to store and to load again: a byte, measured through L3, and any tensor.
constexpr double cost_of_a_byte = 0.1;
constexpr double cost_of_a_tensor = 3;
/// However small an op is, the next must wait for it.
constexpr double cost_of_waiting = 1.2;
constexpr Index typical_rows = 32;

std::span<const NodeId> read_by(const Value& node) {
  const std::vector<NodeId>& inputs = node.node().inputs;
  return std::span(inputs).first(reads_only_its_first(node) ? 1 : inputs.size());
}

std::set<NodeId> ids_of(const Inputs& nodes) {
  std::set<NodeId> ids;
  for (const Value& node : nodes) ids.insert(node.id());
  return ids;
}

}  // namespace

Index typical_bytes(const Value& node) {
  return Sizes::typical(typical_rows).of(node.type()).bytes();
}

double typical_cost(const Value& node) {
  if (node.op()->traits().view || part_number(node)) return 0;
  if (node.op_as<LoopOp>() != nullptr) return std::numeric_limits<double>::infinity();
  const Signature signature = signature_of(node, Sizes::typical(typical_rows));
  // Costs are stated for f32, and a short row takes as long as half a vector.
  const Type& type = signature.output;
  const Index columns = type.shape.rank() > 0 ? std::max<Index>(type.shape[-1], 1) : 1;
  const double lanes =
      static_cast<double>(std::max<Index>(columns * element_bytes(type.dtype), 32)) / 4;
  const bool counts_idle_lanes = is_op(node, kinds::matmul) || node.op_as<Expressible>() == nullptr;
  const double width = static_cast<double>(element_bytes(type.dtype)) / 4;
  return node.op()->cost(signature) *
         (counts_idle_lanes ? width : lanes / static_cast<double>(columns));
}

Inputs worth_saving(const Inputs& forward, const Inputs& offered, const Inputs& needed) {
  const std::set<NodeId> can_be_saved = ids_of(offered);
  std::set<NodeId> wanted = ids_of(needed);
  // What it takes to have each node, beyond those that are needed anyway.
  std::map<NodeId, double> prices;
  std::set<NodeId> is_better_saved;
  for (const Value& node : forward) {
    if (node.op() == nullptr) continue;
    double price = typical_cost(node);
    if (price > 0) price = std::max(price, cost_of_waiting);
    for (const NodeId input : read_by(node)) {
      if (const auto known = prices.find(input); known != prices.end()) price += known->second;
    }
    const double to_save =
        cost_of_a_tensor + cost_of_a_byte * static_cast<double>(typical_bytes(node));
    if (can_be_saved.contains(node.id()) && to_save < price) {
      is_better_saved.insert(node.id());
      price = to_save;
    }
    if (!wanted.contains(node.id())) prices[node.id()] = price;
  }
  Inputs saved;
  for (auto node = forward.rbegin(); node != forward.rend(); ++node) {
    if (!wanted.contains(node->id())) continue;
    if (is_better_saved.contains(node->id())) {
      saved.push_back(*node);
    } else if (node->op() != nullptr) {
      wanted.insert(read_by(*node).begin(), read_by(*node).end());
    }
  }
  return saved;
}

}  // namespace weft::detail
