#include <weft/graph/compile/body_plan.hpp>
#include <weft/graph/run/plan_cache.hpp>

#include <algorithm>
#include <set>

namespace weft::detail {
namespace {

/// Keeps a search of the plans short.
constexpr std::size_t most_plans = 256;

Index bytes_of(const Plan& plan) {
  std::size_t bytes = sizeof plan + plan.code_bytes;
  for (const compiler::BoundKernel& kernel : plan.kernels)
    bytes += sizeof kernel + 2 * sizeof(Node) * kernel.nodes.size();
  for (const compiler::BoundKernel& kernel : plan.kernels) {
    // The first plan to run a body pays for it.
    if (kernel.body && !std::exchange(kernel.body->is_paid_for, true))
      bytes += bytes_of(kernel.body->plan);
  }
  for (const compiler::Group& group : plan.groups) {
    for (const Routine* routine : {&group.full_tile, &group.last_tile})
      bytes += routine->calls.size() * sizeof(compiler::Call) +
               routine->operands.size() * sizeof(compiler::Address);
  }
  return static_cast<Index>(bytes);
}

}  // namespace

std::shared_ptr<const Plan> PlanCache::plan(const Sizes& sizes) {
  const std::scoped_lock lock(mutex_);
  return use(sizes).plan;
}

std::unique_ptr<Workspace> PlanCache::borrow(const Sizes& sizes) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = use(sizes);
  if (entry.idle.empty()) return std::make_unique<Workspace>(entry.plan);
  std::unique_ptr<Workspace> workspace = std::move(entry.idle.back());
  entry.idle.pop_back();
  return workspace;
}

void PlanCache::give_back(std::unique_ptr<Workspace> workspace) {
  const std::scoped_lock lock(mutex_);
  const auto entry = find(workspace->plan().sizes);
  if (entry == entries_.end()) return;
  entry->idle.push_back(std::move(workspace));
  if (entry != entries_.begin()) trim();
}

std::list<PlanCache::Entry>::iterator PlanCache::find(const Sizes& sizes) {
  return std::ranges::find_if(entries_,
                              [&](const Entry& entry) { return entry.plan->sizes == sizes; });
}

PlanCache::Entry& PlanCache::use(const Sizes& sizes) {
  const auto found = find(sizes);
  if (found == entries_.end()) {
    const auto plan =
        std::make_shared<const Plan>(compiler::make_plan(computation, sizes, options, shared_));
    entries_.push_front({plan, bytes_of(*plan)});
    trim();
  } else if (found != entries_.begin()) {
    entries_.splice(entries_.begin(), entries_, found);
    trim();
  }
  return entries_.front();
}

void PlanCache::trim() {
  Index bytes = 0;
  std::set<const void*> counted;
  std::size_t kept = 0;
  for (const Entry& entry : entries_) {
    Index own = entry.bytes;
    for (const auto& [recipe, constant] : entry.plan->folded) {
      const bool is_new = counted.insert(constant.data()).second;  // Plans share constants.
      if (is_new) own += constant.type().bytes();
    }
    if (kept == most_plans || (kept >= 2 && bytes + own > cached_plan_bytes)) break;
    if (kept > 0) bytes += own;  // The plan in use does not count against the limit.
    ++kept;
  }
  entries_.resize(kept);
  bytes = 0;
  for (auto entry = std::next(entries_.begin()); entry != entries_.end(); ++entry) {
    std::erase_if(entry->idle, [&](const std::unique_ptr<Workspace>& workspace) {
      const bool fits = bytes + workspace->bytes() <= cached_workspace_bytes;
      if (fits) bytes += workspace->bytes();
      return !fits;
    });
  }
}

}  // namespace weft::detail
