#pragma once

#include <functional>

namespace weft {

/// The threads that a program run from here may use: those of the current TBB arena.
int thread_count();

/// Runs `work` with programs using `threads` threads; 0 leaves the number as it is.
/// Results do not depend on it.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace weft
