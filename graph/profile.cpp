#include <weft/graph/compile/body_plan.hpp>
#include <weft/graph/compile/describe.hpp>
#include <weft/graph/feeds.hpp>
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

/// The seconds of all steps so far, for each node of a plan and of its loops.
class Timers {
 public:
  /// `outer` is the time of the loop that the plan is the body of.
  void attach(compiler::Plan& plan, NodeTime* outer = nullptr) {
    for (compiler::BoundKernel& bound : plan.kernels) {
      const auto [entry, is_new] =
          times_.try_emplace({&plan, bound.nodes.back().id(), bound.purpose});
      NodeTime& time = entry->second;
      if (is_new) time.node = (outer != nullptr ? "in a loop: " : "") + one_line_for(bound);
      if (bound.body && is_new) enter(*bound.body, time);
      bound.kernel = [&time, outer, kernel = std::move(bound.kernel)](Operands at) {
        const auto start = std::chrono::steady_clock::now();
        kernel(at);
        const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
        time.seconds += spent.count();
        if (outer != nullptr) outer->seconds -= spent.count();
      };
    }
  }

  void reset() {
    for (auto& [key, time] : times_) time.seconds = 0;
  }

  [[nodiscard]] std::vector<NodeTime> means(int steps) const {
    std::vector<NodeTime> means;
    for (const auto& [key, time] : times_) means.push_back({time.node, time.seconds / steps});
    return means;
  }

 private:
  /// A body that takes little longer than a look at the clock is timed as a whole.
  void enter(compiler::BodyPlan& body, NodeTime& loop) {
    constexpr double least_cost_of_a_call = 200;
    if (body.cost >= least_cost_of_a_call * static_cast<double>(body.plan.kernels.size()))
      return attach(body.plan, &loop);
    for (const compiler::BoundKernel& bound : body.plan.kernels)
      loop.node += "; " + one_line_for(bound);
  }

  std::map<std::tuple<const compiler::Plan*, NodeId, compiler::Purpose>, NodeTime> times_;
};

}  // namespace

Profile profile(const Program& program, const std::vector<Tensor>& feeds, int steps) {
  if (steps < 1) fail("profile: it takes at least one step, not {}", steps);
  const Computation copy = rewrite(program.executable(), with_own_storage);
  const auto plan = std::make_shared<compiler::Plan>(
      compiler::make_plan(copy, check_feeds(copy.inputs, feeds), program.options()));
  Timers timers;
  timers.attach(*plan);

  std::vector<Tensor> outputs;
  for (const Type& type : plan->outputs) outputs.push_back(Tensor::uninitialized(type));
  detail::Workspace workspace(plan);
  workspace.attach(feeds, outputs);
  with_threads(1, [&] {
    workspace.run(0);  // Warms the caches.
    timers.reset();
    for (int step = 0; step < steps; ++step) workspace.run(0);
  });

  Profile result{timers.means(steps)};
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
