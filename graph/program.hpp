#pragma once

#include <weft/graph/computation.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace weft {

namespace compiler {
struct Plan;
class Calls;
class PlanCache;
class Workspace;
}  // namespace compiler
using compiler::Plan;

struct CompileOptions {
  /// The value of `Graph::training()`. By default a program trains if it updates a parameter.
  std::optional<bool> training{};
  /// Throws at the first node that holds a NaN, and names it. It runs unfused, on one thread.
  bool stop_at_nan = false;
  /// Turn these off to see what a pass does, or to rule it out.
  bool simplify = true;
  bool fuse = true;
  bool tile = true;
  /// Random ops give the same numbers at every call.
  bool repeatable = false;
  /// Without the graph's standing updates, step counters and so schedules stay where they are.
  bool standing_updates = true;
};

/// A program tied to its feeds. To run it on other data, overwrite their elements.
/// One thread uses a Runner at a time.
class Runner {
 public:
  Runner(Runner&&) noexcept;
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
  Runner(std::unique_ptr<compiler::Workspace> workspace, std::shared_ptr<compiler::Calls> calls,
         std::vector<Tensor> feeds);

  std::unique_ptr<compiler::Workspace> workspace_;
  std::shared_ptr<compiler::Calls> calls_;
  std::vector<Tensor> feeds_;
  std::vector<Tensor> outputs_;
};

/// A compiled computation. It is planned once for each number of rows that it meets. Many threads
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
  /// The same as it is planned: with calls counted, and results over rows combined over ranks.
  [[nodiscard]] const Computation& executable() const;
  [[nodiscard]] const CompileOptions& options() const;
  /// Null unless its graph was distributed.
  [[nodiscard]] std::shared_ptr<const Ranks> ranks() const;
  [[nodiscard]] std::shared_ptr<const Plan> plan(Index rows) const;

 private:
  friend std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& feeds);

  Computation computation_;
  std::shared_ptr<compiler::PlanCache> plans_;
  std::shared_ptr<compiler::Calls> calls_;
};

/// For programs that must all see one and the same function, as those of a line search do.
inline constexpr CompileOptions as_a_function{
    .training = false, .repeatable = true, .standing_updates = false};

Program compile(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                const Updates& updates = {}, const CompileOptions& options = {});

}  // namespace weft
