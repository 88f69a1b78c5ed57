#include <weft/graph/error.hpp>
#include <weft/ops/kernels/instruction_set.hpp>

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
