// The most arithmetic that a core can do: independent multiply-adds that never leave registers.

#include <weft/models/training/stopwatch.hpp>

#include "bench.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "peak.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

double flops_in_a_burst() {
  constexpr int chains = 12;  // Enough to hide the latency, and few enough for AVX2's registers.
  constexpr int turns = 100'000;
  const hn::ScalableTag<float> tag;
  const Stopwatch clock;
  // The clock gives numbers that the compiler cannot know.
  const auto half = hn::Set(tag, 0.5F + static_cast<float>(clock.seconds()));
  decltype(hn::Zero(tag)) sums[chains];  // GCC cannot make a std::array of them for Arm.
  for (auto& sum : sums) sum = hn::Set(tag, static_cast<float>(clock.seconds()));
  for (int turn = 0; turn < turns; ++turn) {
#pragma GCC unroll chains
    for (auto& sum : sums) sum = hn::MulAdd(sum, half, half);
  }
  for (const auto& sum : sums)
    if (!(hn::GetLane(sum) > 0)) fail("the multiply-adds went astray");
  return 2.0 * chains * turns * static_cast<double>(hn::Lanes(tag)) / clock.seconds();
}

}  // namespace
}  // namespace weft::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::bench {

HWY_EXPORT(flops_in_a_burst);

Figures time_peak(const Words& /*words*/) {
  double best = 0;
  for (const Stopwatch clock; clock.seconds() < 1;)
    best = std::max(best, HWY_DYNAMIC_DISPATCH(flops_in_a_burst)());
  return {{"flops", best}};
}

}  // namespace weft::bench
#endif
