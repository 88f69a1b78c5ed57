#pragma once

#include <functional>
#include <optional>
#include <string>

namespace weft::detail {

/// Whose state some variables are. It tells optimisers apart by what they are, so that sharing and
/// loading state does not depend on the order in which they were made.
struct OptimizerRecord {
  /// What the names of its variables start with, such as "adam_2".
  std::string name{};
  /// Whether the user chose that name.
  bool is_named = false;
  std::string kind{};
  /// As text, which is equal exactly if they are.
  std::string settings{};
  /// A hash of the names of the weights that it trains.
  std::string weights{};
  /// The rate that the program states. The variable "NAME.rate" starts at it.
  std::optional<double> rate{};

  /// Whether its schedule gives 0 from the current step on. It is empty without a schedule.
  std::function<bool()> has_run_out{};
  /// Whether training is about to take up from where it stood: after a load, and as `fit` starts.
  bool resumes = false;
};

}  // namespace weft::detail
