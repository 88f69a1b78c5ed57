#pragma once

#include <weft/graph/compile/shared.hpp>
#include <weft/graph/run/workspace.hpp>

#include <list>
#include <mutex>

namespace weft::detail {

/// What a cache may hold for sizes other than those in use. Plans get more, since
/// making one costs far more than allocating a workspace.
inline constexpr Index cached_plan_bytes = Index{32} << 20;
inline constexpr Index cached_workspace_bytes = Index{8} << 20;

/// A program's plans for the latest sizes, and the workspaces that calls have finished with.
/// The two latest plans always stay, so that taking turns between two sizes never plans again.
class PlanCache {
 public:
  PlanCache(Computation source, const CompileOptions& settings)
      : computation(std::move(source)), options(settings) {}

  std::shared_ptr<const Plan> plan(const Sizes& sizes);
  std::unique_ptr<Workspace> borrow(const Sizes& sizes);
  void give_back(std::unique_ptr<Workspace> workspace);

  const Computation computation;
  const CompileOptions options;

 private:
  struct Entry {
    std::shared_ptr<const Plan> plan;
    /// Roughly, and without the plan's constants.
    Index bytes = 0;
    std::vector<std::unique_ptr<Workspace>> idle{};
  };

  std::list<Entry>::iterator find(const Sizes& sizes);
  Entry& use(const Sizes& sizes);
  void trim();

  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest first.
  compiler::Shared shared_;
};

}  // namespace weft::detail
