#pragma once

#include <weft/graph/program.hpp>

#include <vector>

namespace weft {

/// The result of one op node, given those of its inputs.
Tensor evaluate(const Value& node, const std::vector<Tensor>& arguments, Index rows);

/// The node's kernel for a signature. An error names the node.
Kernel bind_kernel(const Value& node, const Signature& signature);

/// Turns the exception being handled into an Error that names the node.
[[noreturn]] void rethrow_at(const Value& node);

}  // namespace weft
