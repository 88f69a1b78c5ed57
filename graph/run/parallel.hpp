#pragma once

#include <functional>

namespace weft {

/// The threads that a program run from here may use: those of the current TBB arena.
int thread_count();

/// Runs `work` with programs using `threads` threads; 0 leaves the number as it is.
/// Results do not depend on it.
void with_threads(int threads, const std::function<void()>& work);

/// Gives this thread its TBB arena, if it has none yet. An arena imposes on all its tasks the
/// floating-point mode in which it was made, so that must be the caller's mode and not ours.
void join_thread_pool();

/// Calls `work(0)` to `work(count - 1)`, perhaps at once, and where it can gives each number the
/// thread that had it last time. While it waits, the caller takes up no other task.
void parallel_for(int count, const std::function<void(int)>& work);

/// The same for jobs of unequal length: each is a task of its own.
void parallel_for_uneven(int count, const std::function<void(int)>& work);

}  // namespace weft
