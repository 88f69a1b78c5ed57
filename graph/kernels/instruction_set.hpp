#pragma once

#include <functional>
#include <string>
#include <vector>

namespace weft {

/// The instruction sets that this build has kernels for and this CPU can run, the best first.
std::vector<std::string> instruction_sets();

/// The bytes in a vector of the instruction set in use, if it is AVX-512 or AVX2; otherwise 0.
int x86_vector_bytes();

/// Where the instruction set in use stands in a list of `HWY_CHOOSE_TARGET_LIST` and the fallback.
std::size_t place_in_target_list();

/// Runs `work` with the kernels of one of them, for tests and benchmarks. It affects every plan
/// that the process makes meanwhile.
void with_instruction_set(const std::string& name, const std::function<void()>& work);

}  // namespace weft
