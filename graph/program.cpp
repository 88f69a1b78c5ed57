#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/plan.hpp>
#include <weft/graph/program.hpp>
#include <weft/graph/run/workspace.hpp>
#include <weft/graph/transform.hpp>

#include <algorithm>
#include <list>
#include <mutex>

namespace weft {

using compiler::Workspace;

/// The plans for the latest row counts, and the workspaces that calls have finished with.
class Program::Cache {
 public:
  Cache(Computation source, const CompileOptions& settings)
      : computation(std::move(source)), options(settings) {}

  std::shared_ptr<const Plan> plan(Index rows) {
    const std::scoped_lock lock(mutex_);
    return entry(rows).plan;
  }

  std::unique_ptr<Workspace> borrow(Index rows) {
    const std::scoped_lock lock(mutex_);
    Entry& found = entry(rows);
    if (found.idle.empty()) return std::make_unique<Workspace>(found.plan);
    std::unique_ptr<Workspace> workspace = std::move(found.idle.back());
    found.idle.pop_back();
    return workspace;
  }

  void give_back(std::unique_ptr<Workspace> workspace) {
    const std::scoped_lock lock(mutex_);
    const auto found = find(workspace->plan().rows);
    if (found != entries_.end()) found->idle.push_back(std::move(workspace));
  }

  const Computation computation;
  const CompileOptions options;

 private:
  struct Entry {
    std::shared_ptr<const Plan> plan;
    std::vector<std::unique_ptr<Workspace>> idle{};
  };
  static constexpr std::size_t capacity = 16;

  std::list<Entry>::iterator find(Index rows) {
    return std::find_if(entries_.begin(), entries_.end(),
                        [&](const Entry& entry) { return entry.plan->rows == rows; });
  }

  Entry& entry(Index rows) {
    if (const auto found = find(rows); found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.push_front(
          {std::make_shared<const Plan>(compiler::make_plan(computation, rows, options))});
      if (entries_.size() > capacity) entries_.pop_back();
    }
    return entries_.front();
  }

  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest first.
};

Runner::Runner(std::unique_ptr<Workspace> workspace, std::vector<Tensor> feeds)
    : workspace_(std::move(workspace)), feeds_(std::move(feeds)) {
  for (const Type& type : workspace_->plan().outputs)
    outputs_.push_back(Tensor::uninitialized(type));
  workspace_->attach(feeds_, outputs_);
}

Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

void Runner::run() { workspace_->run(); }

Program::Program(const Computation& computation, const CompileOptions& options)
    : cache_(std::make_shared<Cache>(
          computation.graph.ranks() ? compiler::distribute(computation) : rewrite(computation),
          options)),
      ranks_(computation.graph.ranks()) {}

std::vector<Tensor> Program::operator()(const std::vector<Tensor>& feeds) const {
  Runner runner = bind(feeds);
  runner.run();
  cache_->give_back(std::move(runner.workspace_));
  return std::move(runner.outputs_);
}

Runner Program::bind(std::vector<Tensor> feeds) const {
  const Index rows = check_feeds(computation().inputs, feeds);
  return {cache_->borrow(rows), std::move(feeds)};
}

const Computation& Program::computation() const { return cache_->computation; }

const CompileOptions& Program::options() const { return cache_->options; }

std::shared_ptr<const Plan> Program::plan(Index rows) const { return cache_->plan(rows); }

Program compile(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                const Updates& updates, const CompileOptions& options) {
  return Program(make_computation(inputs, outputs, updates, options.training == true), options);
}

}  // namespace weft
