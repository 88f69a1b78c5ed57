#include <weft/ops/broadcast_loop.hpp>

namespace weft {
namespace {

/// Whether `outer` picks up each input just where `inner` leaves off.
bool continues(const BroadcastLoop& inner, const BroadcastLoop& outer) {
  for (std::size_t i = 0; i < inner.steps.size(); ++i) {
    if (outer.steps[i] != inner.steps[i] * inner.count) return false;
  }
  return true;
}

}  // namespace

std::vector<BroadcastLoop> broadcast_loops(const Signature& signature) {
  const Shape& output = signature.output.shape;
  std::vector<BroadcastLoop> loops;
  for (int axis = -1; axis >= -output.rank(); --axis) {
    if (output[axis] == 1) continue;
    BroadcastLoop loop{output[axis], {}};
    for (const auto& [shape, dtype] : signature.inputs) {
      const bool moves = -axis <= shape.rank() && shape[axis] != 1;
      loop.steps.push_back(moves ? shape.axes(shape.rank() + axis + 1).size() : 0);
    }
    if (!loops.empty() && continues(loops.back(), loop)) {
      loops.back().count *= loop.count;
    } else {
      loops.push_back(std::move(loop));
    }
  }
  while (loops.size() < 2) loops.push_back({1, std::vector<Index>(signature.inputs.size(), 1)});
  return loops;
}

Index offset_on_turn(const std::vector<BroadcastLoop>& loops, std::size_t first_loop,
                     std::size_t input, Index turn) {
  Index offset = 0;
  for (std::size_t i = first_loop; i < loops.size(); ++i) {
    offset += turn % loops[i].count * loops[i].steps[input];
    turn /= loops[i].count;
  }
  return offset;
}

}  // namespace weft
