#include <weft/graph/compile/passes.hpp>
#include <weft/graph/feeds.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/run/calls.hpp>
#include <weft/graph/run/float_mode.hpp>
#include <weft/graph/run/interpreter.hpp>
#include <weft/graph/run/strips.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>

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

std::vector<Tensor> evaluate(const Value& node, const std::vector<Tensor>& arguments, Index rows) {
  const Signature signature = signature_of(node, rows);
  std::vector<Tensor> results{Tensor::uninitialized(signature.output)};
  for (const Type& type : signature.further_outputs) results.push_back(Tensor::uninitialized(type));
  if (std::ranges::all_of(results, [](const Tensor& result) { return result.size() == 0; }))
    return results;
  const auto [kernel, scratch_bytes] = whole_kernel(node, signature);
  std::vector<void*> pointers;
  for (auto result = results.rbegin(); result != results.rend(); ++result)
    pointers.push_back(result->data());
  for (const Tensor& argument : arguments) pointers.push_back(argument.data());
  const std::shared_ptr<std::byte> scratch = allocate(scratch_bytes);
  const KernelFloatMode mode;
  try {
    kernel({pointers.data() + signature.further_outputs.size(), 0, scratch.get()});
  } catch (...) {
    rethrow_at(node);
  }
  return results;
}

std::vector<Tensor> evaluate_results(const Computation& exact, const std::vector<Tensor>& feeds,
                                     Index rows, double call) {
  // The outputs of each node. Only a tuple has more than one.
  std::vector<std::vector<Tensor>> results(exact.graph.size());
  for (std::size_t i = 0; i < feeds.size(); ++i) results[exact.inputs[i].id()] = {feeds[i]};
  for (NodeId id = 0; id < exact.graph.size(); ++id) {
    const Node& node = exact.graph[id].node();
    std::vector<Tensor> arguments;
    arguments.reserve(node.inputs.size());
    for (const NodeId input : node.inputs) arguments.push_back(results[input][0]);
    if (const std::optional<std::size_t> part = part_number(exact.graph[id])) {
      results[id] = {results[node.inputs[0]][*part]};
    } else if (node.op) {
      results[id] = evaluate(exact.graph[id], arguments, rows);
    } else if (node.kind != Node::Kind::input) {
      results[id] = {node.kind == Node::Kind::call ? Tensor::full({}, call, DType::f64)
                                                   : node.data};
    }
  }
  std::vector<Tensor> copies;
  for (const Value& result : exact.results()) copies.push_back(results[result.id()][0].clone());
  return copies;
}

std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& feeds) {
  const Computation& given = program.executable();
  const Sizes sizes = check_feeds(given.inputs, feeds);
  const Computation exact = compiler::specialize(given, sizes, program.options().training);
  std::vector<Tensor> results =
      evaluate_results(exact, feeds, sizes.rows(), program.calls_->begin());
  for (std::size_t i = exact.outputs.size(); const Update& update : exact.updates)
    update.variable.graph().write(update.variable, results[i++]);
  results.resize(exact.outputs.size());
  return results;
}

}  // namespace weft
