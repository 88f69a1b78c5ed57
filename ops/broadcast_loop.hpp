#pragma once

#include <weft/graph/kernel.hpp>

#include <vector>

namespace weft {

/// One of the nested loops that visit an output, and how far each input moves on each turn.
struct BroadcastLoop {
  Index count = 1;
  std::vector<Index> steps;
};

/// The fewest loops, innermost first and at least two, that broadcast the inputs to the output.
/// In the innermost, each input's step is 0 or 1.
std::vector<BroadcastLoop> broadcast_loops(const Signature& signature);

/// Where an input is, in elements, on one turn of all the loops from `first_loop` outwards.
Index offset_on_turn(const std::vector<BroadcastLoop>& loops, std::size_t first_loop,
                     std::size_t input, Index turn);

}  // namespace weft
