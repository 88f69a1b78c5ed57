#include "launcher.hpp"

#include <weft/models/interface/settings.hpp>

#include <cstdlib>

namespace weft::cli {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  const std::optional<Index> number = text == nullptr ? std::nullopt : whole_number(0).parse(text);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

}  // namespace

std::optional<Launch> find_launch() {
  // Slurm comes last, since mpirun may run within one of its steps.
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"}) {
    if (const auto size = number_in(variable))
      return *size > 1 ? std::optional(Launch{variable, *size}) : std::nullopt;
  }
  if (const auto size = number_in("SLURM_STEP_NUM_TASKS"); size > 1)
    return Launch{"SLURM_STEP_NUM_TASKS", *size};
  if (const auto rank = number_in("PMIX_RANK")) return Launch{"PMIX_RANK", *rank + 1};
  return std::nullopt;
}

}  // namespace weft::cli
