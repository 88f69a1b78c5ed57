#pragma once

#include <weft/graph/threads.hpp>

#include <functional>

namespace weft {

/// Gives this thread its TBB arena, if it has none yet. An arena imposes on all its tasks the
/// floating-point mode in which it was made, so that must be the caller's mode and not ours.
void join_thread_pool();

/// Calls `work(0)` to `work(count - 1)`, perhaps at once, and where it can gives each number the
/// thread that had it last time. While it waits, the caller takes up no other task.
void parallel_for(int count, const std::function<void(int)>& work);

/// The same for jobs of unequal length: each is a task of its own.
void parallel_for_uneven(int count, const std::function<void(int)>& work);

}  // namespace weft
