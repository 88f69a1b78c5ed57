#pragma once

#include <weft/graph/program.hpp>

#include <vector>

namespace weft {

/// The outputs of one op node, given the results of its inputs.
std::vector<Tensor> evaluate(const Value& node, const std::vector<Tensor>& arguments, Index rows);

/// The results of a computation whose sizes are exact, node by node. It makes no update.
std::vector<Tensor> evaluate_results(const Computation& exact, const std::vector<Tensor>& feeds,
                                     Index rows, double call = 0);

/// Turns the exception being handled into an Error that names the node.
[[noreturn]] void rethrow_at(const Value& node);

}  // namespace weft
