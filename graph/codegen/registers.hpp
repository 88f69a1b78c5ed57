#pragma once

#include <weft/graph/codegen/code.hpp>

#include <optional>

namespace weft::codegen {

/// Where a value is kept, for all of its life. With neither member, it is read again from where it
/// came: that is for constants, pointers, and loads that their one reader can do itself.
struct Home {
  std::optional<int> in_register{};
  /// Which of the spill slots.
  std::optional<Index> slot{};
};

struct Homes {
  /// For each instruction.
  std::vector<Home> of{};
  Index slots = 0;
  /// For each `call_out`, the vector registers that must outlast it.
  std::map<Id, std::vector<int>> live_across{};
};

/// Vector and integer registers are each numbered from 0.
Homes allocate_registers(const std::vector<Instruction>& routine, int vectors, int integers);

}  // namespace weft::codegen
