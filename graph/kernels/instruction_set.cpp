#include <weft/graph/error.hpp>
#include <weft/graph/kernels/instruction_set.hpp>

#include <hwy/targets.h>

namespace weft {
namespace {

/// Limits Highway's choice while it lives.
class Restriction {
 public:
  explicit Restriction(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  ~Restriction() { hwy::SetSupportedTargetsForTest(0); }
  Restriction(const Restriction&) = delete;
  Restriction& operator=(const Restriction&) = delete;
};

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(target));
  }
  return names;
}

std::size_t place_in_target_list() {
  hwy::ChosenTarget& chosen = hwy::GetChosenTarget();
  if (!chosen.IsInitialized()) chosen.Update(hwy::SupportedTargets());
  return chosen.GetIndex() - 1;  // Highway's own tables start with the step above.
}

int x86_vector_bytes() {
#if HWY_ARCH_X86_64
  // Each target has a bit, and better ones have lower bits.
  const std::int64_t target = std::int64_t{1} << (place_in_target_list() + HWY_HIGHEST_TARGET_BIT +
                                                  1 - HWY_MAX_DYNAMIC_TARGETS);
  if (target <= HWY_AVX2) return target == HWY_AVX2 ? 32 : 64;
#endif
  return 0;
}

void with_instruction_set(const std::string& name, const std::function<void()>& work) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (name != hwy::TargetName(target)) continue;
    const Restriction restriction(target);
    work();
    return;
  }
  fail("this CPU or build has no instruction set named {}", name);
}

}  // namespace weft
