#include <weft/graph/error.hpp>
#include <weft/graph/run/parallel.hpp>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <optional>

namespace weft {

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

void parallel_for(int count, const std::function<void(int)>& work) {
  // Isolated, so that cancelling a loop of the caller's cannot leave a step half done.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(0, count, std::cref(work), tbb::static_partitioner(), context);
}

void parallel_for_uneven(int count, const std::function<void(int)>& work) {
  // A thread that waits within one job must not start another, and hold the memory of both.
  const auto alone = [&](int i) { tbb::this_task_arena::isolate([&] { work(i); }); };
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(0, count, alone, tbb::simple_partitioner(), context);
}

}  // namespace weft
