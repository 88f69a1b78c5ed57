#pragma once

#include <weft/graph/computation.hpp>
#include <weft/graph/plan.hpp>
#include <weft/graph/sizes.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace weft {

namespace detail {
class Calls;
class PlanCache;
class Workspace;
}  // namespace detail

/// How `compile` makes a program.
struct CompileOptions {
  /// The value of `Graph::training()`. By default a program trains if it updates a parameter.
  std::optional<bool> training{};
  /// Throws at the first node that holds a NaN, and names it, unless `keep` or the gradient of a
  /// `where` drops that NaN. It runs unfused, on one thread.
  bool stop_at_nan = false;
  /// Whether to fold constants and merge equal nodes. Turn a pass off to see what it does, or to
  /// rule it out.
  bool simplify = true;
  bool fuse = true;  ///< Whether one kernel may do the work of several nodes.
  bool tile = true;  ///< Whether rows are cut into tiles, for caches and threads.
  /// Random ops give the same numbers at every call.
  bool repeatable = false;
  /// Without the graph's standing updates, step counters and so schedules stay where they are.
  bool standing_updates = true;
  /// Whether regions become machine code, where the processor and the system allow it. Otherwise
  /// they run as portable loops, with the same results.
  bool generate_code = true;
};

/// A program tied to its feeds. To run it on other data, overwrite their elements.
/// One thread uses a Runner at a time.
class Runner {
 public:
  /// It moves, but is not copied.
  Runner(Runner&&) noexcept;
  /// Takes over another's memory.
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  /// Runs one step. After the first, it allocates nothing and looks nothing up.
  void run();
  /// The results of the latest run; the next overwrites them.
  [[nodiscard]] const std::vector<Tensor>& outputs() const { return outputs_; }
  /// The working memory that it holds.
  [[nodiscard]] Index bytes() const;

 private:
  friend class Program;
  Runner(std::unique_ptr<detail::Workspace> workspace, std::shared_ptr<detail::Calls> calls,
         std::vector<Tensor> feeds);

  std::unique_ptr<detail::Workspace> workspace_;
  std::shared_ptr<detail::Calls> calls_;
  std::vector<Tensor> feeds_;
  std::vector<Tensor> outputs_;
};

/// A compiled computation. It is planned once for each set of sizes that it meets. Many threads
/// may call it at once, as long as nothing is changing the variables that it reads.
///
/// Its random ops give new numbers at each call. A program with updates counts those draws in
/// variables, which are saved. One without updates counts its own calls, and changes no variable.
class Program {
 public:
  /// The same as `compile`.
  explicit Program(const Computation& computation, const CompileOptions& options = {});

  /// Runs once on a tensor for each input, and returns the outputs. Every read sees the variables
  /// as they were before the call. If it throws, no variable has changed.
  std::vector<Tensor> operator()(const std::vector<Tensor>& feeds = {}) const;

  /// Prepares to run many times on the same memory.
  [[nodiscard]] Runner bind(std::vector<Tensor> feeds) const;

  /// The program's own copy of the nodes that it needs. It shares the original's variables.
  [[nodiscard]] const Computation& computation() const;
  /// Those that it was compiled with.
  [[nodiscard]] const CompileOptions& options() const;
  /// Null unless its graph was distributed.
  [[nodiscard]] std::shared_ptr<const Ranks> ranks() const;
  /// How it runs on this number of rows, or at these sizes. The plan is made if need be.
  [[nodiscard]] std::shared_ptr<const Plan> plan(const Sizes& sizes) const;

  /// \private The computation as it is planned: with calls counted, and results over rows combined
  /// over ranks.
  [[nodiscard]] const Computation& executable() const;

 private:
  friend std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& feeds);

  Computation computation_;
  std::shared_ptr<detail::PlanCache> plans_;
  std::shared_ptr<detail::Calls> calls_;
};

/// A program that is fed `inputs`, gives `outputs` and makes `updates`. Throws if they do not fit
/// together.
Program compile(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                const Updates& updates = {}, const CompileOptions& options = {});

/// Does what `program(feeds)` does, node by node on one thread, with no pass and no plan. It is the
/// oracle that the compiler is tested against.
std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& feeds = {});

}  // namespace weft
