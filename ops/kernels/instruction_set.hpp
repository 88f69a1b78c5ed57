#pragma once

#include <functional>
#include <string>
#include <vector>

namespace weft {

/// The instruction sets that this build has kernels for and this CPU can run, the best first.
std::vector<std::string> instruction_sets();

/// Runs `work` with the kernels of one of them, for tests and benchmarks. It affects every plan
/// that the process makes meanwhile.
void with_instruction_set(const std::string& name, const std::function<void()>& work);

}  // namespace weft
