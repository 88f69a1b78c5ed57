#pragma once

#include <weft/graph/run/parallel.hpp>

#include <cstdint>

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "Weft needs NaN and exact rounding. Take the fast-math flags off its own sources."
#endif

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace weft {

/// While it lives, this thread rounds to nearest and treats subnormal numbers as zero. Decaying
/// weights and moments reach them, and each costs a hundred times a normal operation.
class KernelFloatMode {
 public:
  KernelFloatMode() {
    if (suits(saved_)) return;
    join_thread_pool();
    set((saved_ & ~controlled) | wanted);
  }
  ~KernelFloatMode() {
    if (!suits(saved_)) set(saved_);
  }
  KernelFloatMode(const KernelFloatMode&) = delete;
  KernelFloatMode& operator=(const KernelFloatMode&) = delete;

 private:
#if defined(__SSE2__)
  // MXCSR: flush results, zero inputs and mask traps; the two rounding bits stay clear.
  static constexpr std::uint64_t controlled = 0xFFC0;
  static constexpr std::uint64_t wanted = 0x9FC0;
  static std::uint64_t get() { return _mm_getcsr(); }
  static void set(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  // FPCR: flush to zero; the two rounding bits stay clear.
  static constexpr std::uint64_t controlled = 0x1C00000;
  static constexpr std::uint64_t wanted = 0x1000000;
  static std::uint64_t get() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void set(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
  static constexpr std::uint64_t controlled = 0;
  static constexpr std::uint64_t wanted = 0;
  static std::uint64_t get() { return 0; }
  static void set(std::uint64_t /*mode*/) {}
#endif

  static bool suits(std::uint64_t mode) { return (mode & controlled) == wanted; }

  std::uint64_t saved_ = get();
};

}  // namespace weft
