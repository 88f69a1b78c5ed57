// Stands in for graph/run/parallel.cpp under ThreadSanitizer, which misreads an uninstrumented TBB.

#include <weft/graph/run/parallel.hpp>

#include <future>
#include <utility>
#include <vector>

namespace weft {
namespace {

thread_local int allowed_threads = 3;

}  // namespace

int thread_count() { return allowed_threads; }

void with_threads(int threads, const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    allowed_threads = threads > 0 ? threads : allowed_threads;
    work();
  }).get();
}

void join_thread_pool() {}

void parallel_for(int count, const std::function<void(int)>& work) {
  std::vector<std::future<void>> tasks;
  for (int i = 0; i < count; ++i)
    tasks.push_back(std::async(std::launch::async, std::cref(work), i));
  for (std::future<void>& task : tasks) task.get();
}

void parallel_for_uneven(int count, const std::function<void(int)>& work) {
  parallel_for(count, work);
}

}  // namespace weft
