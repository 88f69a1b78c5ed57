#pragma once

#include <weft/graph/program.hpp>

namespace weft {

/// A program that makes just these updates, with dropout off and no standing updates.
inline Program exact_program(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                             const Updates& updates) {
  Computation computation = make_computation(inputs, outputs, updates);
  computation.updates = updates;
  return Program(computation, {.training = false});
}

}  // namespace weft
