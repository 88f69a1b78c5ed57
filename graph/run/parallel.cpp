#include <weft/graph/error.hpp>
#include <weft/graph/run/parallel.hpp>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <optional>

namespace weft {
namespace {

/// The caller may itself be in a TBB loop. Cancelling that must not leave a step half done, so this
/// loop has its own context. And a thread that waits here must not start another of the caller's
/// tasks, which could re-enter the Runner that is waiting.
template <class Work, class Partitioner>
void apart_from_the_caller(int count, const Work& work, const Partitioner& partitioner) {
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(0, count, work, partitioner, context);
  });
}

}  // namespace

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

void with_threads(int threads, const std::function<void()>& work) {
  constexpr int max_threads = 1024;
  if (threads < 0 || threads > max_threads) {
    fail("the number of threads must be from 1 to {}, or 0 for all cores, not {}", max_threads,
         threads);
  }
  if (threads == 0) {
    work();
    return;
  }
  std::optional<tbb::global_control> more_than_cores;
  if (threads > tbb::info::default_concurrency()) {
    more_than_cores.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }
  tbb::task_arena(threads).execute(work);
}

void join_thread_pool() {
  thread_local bool joined = false;
  if (joined) return;
  joined = true;
  tbb::this_task_arena::isolate([] {});  // Any task makes the arena, even an empty one.
}

void parallel_for(int count, const std::function<void(int)>& work) {
  apart_from_the_caller(count, std::cref(work), tbb::static_partitioner());
}

void parallel_for_uneven(int count, const std::function<void(int)>& work) {
  apart_from_the_caller(count, std::cref(work), tbb::simple_partitioner());
}

}  // namespace weft
