#pragma once

#include <weft/graph/type.hpp>

#include <array>
#include <string>
#include <vector>

namespace weft {

inline constexpr std::size_t max_map_operands = 7;

/// A dense output of rows by columns, and how far each operand moves from one row to the next.
struct MapLayout {
  Index rows = 1;
  Index columns = 1;
  std::array<Index, max_map_operands> row_steps{};
};

/// `pointers` holds the output, then each operand.
using MapFunction = void (*)(const MapLayout& layout, void* const* pointers);

/// A loop that computes one elementwise formula.
struct MapKernel {
  /// Such as "add(multiply(_,_),_)". Each blank is the next operand.
  std::string formula;
  DType dtype;
  /// Bit i is set if operand i has one element for a whole row.
  unsigned repeated;
  MapFunction function;
};

/// The loops of the current instruction set. A fused formula gives the bits of its parts in turn.
const std::vector<MapKernel>& map_kernels();

}  // namespace weft
