#pragma once

#include <functional>

namespace weft {

/// The threads that a program run from here may use: those of the current TBB arena.
int thread_count();

/// Runs `work` with programs using `threads` threads; 0 leaves the number as it is.
/// Results do not depend on it.
void with_threads(int threads, const std::function<void()>& work);

/// Calls `work(0)` to `work(count - 1)`, perhaps at once, and where it can gives each number the
/// thread that had it last time. All of Weft's parallelism goes through this function.
void parallel_for(int count, const std::function<void(int)>& work);

/// The same for jobs of unequal length: each is a task of its own.
void parallel_for_uneven(int count, const std::function<void(int)>& work);

}  // namespace weft
