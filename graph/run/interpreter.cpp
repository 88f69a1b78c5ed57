#include <weft/graph/compile/passes.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/preconditions.hpp>
#include <weft/graph/run/calls.hpp>
#include <weft/graph/run/float_mode.hpp>
#include <weft/graph/run/interpreter.hpp>

namespace weft {

void rethrow_at(const Value& node) {
  try {
    throw;
  } catch (const std::exception& error) {
    fail_at(node, "{} (at node {})", without_place(error.what()), node.label());
  } catch (...) {
    fail_at(node, "a kernel threw something that is not a std::exception (at node {})",
            node.label());
  }
}

Kernel bind_kernel(const Value& node, const Signature& signature) {
  try {
    return node.node().op->kernel(signature);
  } catch (...) {
    rethrow_at(node);
  }
}

Tensor evaluate(const Value& node, const std::vector<Tensor>& arguments, Index rows) {
  const Signature signature = signature_of(node, rows);
  Tensor result = Tensor::uninitialized(signature.output);
  if (result.size() == 0) return result;
  const Kernel kernel = bind_kernel(node, signature);
  std::vector<void*> pointers{result.data()};
  for (const Tensor& argument : arguments) pointers.push_back(argument.data());
  const std::shared_ptr<std::byte> scratch = allocate(node.node().op->scratch_bytes(signature));
  const KernelFloatMode mode;
  try {
    kernel({pointers.data(), 0, scratch.get()});
  } catch (...) {
    rethrow_at(node);
  }
  return result;
}

std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& feeds) {
  const Computation& given = program.executable();
  const Index rows = check_feeds(given.inputs, feeds);
  const Computation exact = compiler::specialize(given, rows, program.options().training);
  const Tensor call = Tensor::full({}, program.calls_->begin(), DType::f64);

  std::vector<Tensor> results(exact.graph.size());
  for (std::size_t i = 0; i < feeds.size(); ++i) results[exact.inputs[i].id()] = feeds[i];
  for (NodeId id = 0; id < exact.graph.size(); ++id) {
    const Node& node = exact.graph[id].node();
    if (node.kind == Node::Kind::input) continue;
    std::vector<Tensor> arguments;
    arguments.reserve(node.inputs.size());
    for (const NodeId input : node.inputs) arguments.push_back(results[input]);
    const Tensor& leaf = node.kind == Node::Kind::call ? call : node.data;
    results[id] = node.op ? evaluate(exact.graph[id], arguments, rows) : leaf.clone();
  }

  std::vector<Tensor> outputs;
  outputs.reserve(exact.outputs.size());
  for (const Value& output : exact.outputs) outputs.push_back(results[output.id()].clone());
  for (const auto& [variable, next] : exact.updates) {
    variable.graph().write(variable, results[next.id()]);
  }
  return outputs;
}

}  // namespace weft
