#pragma once

#include <optional>
#include <string>

namespace weft::cli {

/// What a launcher such as mpirun or srun says of this process.
struct Launch {
  /// The environment variable that says it.
  std::string variable;
  /// The fewest ranks that the job has. PMIx gives only this one's number.
  int ranks = 1;
};

/// Nothing, if this process is known to be alone.
std::optional<Launch> find_launch();

}  // namespace weft::cli
