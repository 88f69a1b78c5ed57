#include <weft/graph/compile/describe.hpp>
#include <weft/graph/preconditions.hpp>
#include <weft/graph/profile.hpp>
#include <weft/graph/run/parallel.hpp>
#include <weft/graph/run/workspace.hpp>
#include <weft/graph/transform.hpp>

#include <algorithm>
#include <chrono>
#include <map>

namespace weft {
namespace {

Value with_own_storage(const Value& old, const Inputs& inputs, Graph& target) {
  Node node = old.node();
  if (node.is_variable()) node.data = node.data.clone();
  return target.append(std::move(node), inputs);
}

std::string one_line_for(const compiler::BoundKernel& kernel) {
  std::string text;
  for (const std::string& line : compiler::describe(kernel))
    text += (text.empty() ? "" : "; ") + line;
  return text;
}

}  // namespace

Profile profile(const Program& program, const std::vector<Tensor>& feeds, int steps) {
  if (steps < 1) fail("profile: it takes at least one step, not {}", steps);
  const Computation copy = rewrite(program.executable(), with_own_storage);
  const auto plan = std::make_shared<compiler::Plan>(
      compiler::make_plan(copy, check_feeds(copy.inputs, feeds), program.options()));
  std::map<std::pair<NodeId, compiler::Purpose>, NodeTime> times;
  for (compiler::BoundKernel& bound : plan->kernels) {
    NodeTime& time = times[{bound.nodes.back().id(), bound.purpose}];
    time.node = one_line_for(bound);
    bound.kernel = [&time, steps, kernel = std::move(bound.kernel)](Operands at) {
      const auto start = std::chrono::steady_clock::now();
      kernel(at);
      time.seconds +=
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / steps;
    };
  }

  std::vector<Tensor> outputs;
  for (const Type& type : plan->outputs) outputs.push_back(Tensor::uninitialized(type));
  detail::Workspace workspace(plan);
  workspace.attach(feeds, outputs);
  with_threads(1, [&] {
    workspace.run(0);  // Warms the caches.
    for (auto& [id, time] : times) time.seconds = 0;
    for (int step = 0; step < steps; ++step) workspace.run(0);
  });

  Profile result;
  for (auto& [id, time] : times) result.nodes.push_back(std::move(time));
  std::stable_sort(result.nodes.begin(), result.nodes.end(),
                   [](const NodeTime& a, const NodeTime& b) { return a.seconds > b.seconds; });
  return result;
}

std::string to_string(const Profile& profile) {
  double total = 0;
  for (const NodeTime& time : profile.nodes) total += time.seconds;
  std::string text;
  for (const auto& [node, seconds] : profile.nodes) {
    text += fmt::format("{:10.2f} us {:5.1f}%  {}\n", 1e6 * seconds, 100 * seconds / total, node);
  }
  return text + fmt::format("{:10.2f} us in all\n", 1e6 * total);
}

}  // namespace weft
