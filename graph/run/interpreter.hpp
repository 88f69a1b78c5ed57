#pragma once

#include <weft/graph/program.hpp>

#include <vector>

namespace weft {

/// Does what `program(feeds)` does, node by node on one thread, with no pass and no plan. It is the
/// oracle that the compiler is tested against.
std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& feeds = {});

/// The result of one op node, given those of its inputs.
Tensor evaluate(const Value& node, const std::vector<Tensor>& arguments, Index rows);

/// The node's kernel for a signature. An error names the node.
Kernel bind_kernel(const Value& node, const Signature& signature);

/// Turns the exception being handled into an Error that names the node.
[[noreturn]] void rethrow_at(const Value& node);

}  // namespace weft
