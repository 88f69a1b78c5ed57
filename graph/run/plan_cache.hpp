#pragma once

#include <weft/graph/codegen/generator.hpp>
#include <weft/graph/run/workspace.hpp>

#include <list>
#include <mutex>

namespace weft::detail {

/// What a cache may hold for numbers of rows other than the one in use. Plans get more, since
/// making one costs far more than allocating a workspace.
inline constexpr Index cached_plan_bytes = Index{32} << 20;
inline constexpr Index cached_workspace_bytes = Index{8} << 20;

/// A program's plans for the latest row counts, and the workspaces that calls have finished with.
/// The two latest plans always stay, so that taking turns between two sizes never plans again.
class PlanCache {
 public:
  PlanCache(Computation source, const CompileOptions& settings)
      : computation(std::move(source)), options(settings) {}

  std::shared_ptr<const Plan> plan(Index rows);
  std::unique_ptr<Workspace> borrow(Index rows);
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

  std::list<Entry>::iterator find(Index rows);
  Entry& use(Index rows);
  void trim();

  std::mutex mutex_;
  std::list<Entry> entries_;    // The latest first.
  codegen::Routines routines_;  // Those of the newest plan.
};

}  // namespace weft::detail
