// Weft's side of the benchmarks: weft_bench THREADS INSTRUCTION_SET JOB [ARGUMENT...].
// bench/run drives it.

#include <weft/graph/kernels/instruction_set.hpp>

#include <nlohmann/json.hpp>

#include "bench.hpp"

int main(int count, char** arguments) try {
  using namespace weft;
  using namespace weft::bench;
  const std::map<std::string, Figures (*)(const Words&)> jobs{
      {"step", time_step},        {"predict", time_prediction},
      {"peak", time_peak},        {"read", time_reading},
      {"fit", time_fit},          {"chart", draw_chart},
      {"peaks", time_peaks},      {"spellings", time_spellings},
      {"ways", time_ways_to_fit}, {"ode", time_ode},
      {"hmm", time_hmm},          {"recurrence", time_recurrence},
      {"sizes", time_new_sizes},  {"ops", time_ops},
      {"network", time_network}};
  const Words words(arguments + 1, arguments + count);
  if (words.size() < 3 || !jobs.contains(words[2])) fail("this program is for bench/run to call");
  with_threads(std::stoi(words[0]), [&] {
    with_instruction_set(words[1] == "best" ? instruction_sets().front() : words[1], [&] {
      fmt::print("{}\n",
                 nlohmann::json(jobs.at(words[2])({words.begin() + 3, words.end()})).dump());
    });
  });
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
