#pragma once

#include <weft/graph/value.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// An input and its tensor for a check.
struct Feed {
  Value input;    ///< A node from `Graph::input`.
  Tensor tensor;  ///< What it is fed.
};
/// A tensor for each input that a check needs.
using Feeds = std::vector<Feed>;

/// How thorough a check is.
struct CheckOptions {
  /// 2 also checks second derivatives.
  int order = 1;
  /// The relative error that is allowed. All checks compute in double.
  double tolerance = 1e-6;
  /// A value with more elements than this is checked along random directions instead of one by one.
  Index max_entries = 256;
  int projections = 4;     ///< The number of those directions.
  std::uint64_t seed = 0;  ///< Sets the directions.
  /// The value of `Graph::training()`. Dropout keeps one mask throughout.
  bool training = true;
};

/// How a comparison came out.
enum class Verdict : std::uint8_t {
  right,  ///< They agree.
  kink,   ///< The function has a corner or a jump just here, and all is right beside it.
  wrong,  ///< They do not agree.
};

/// The outcome of one comparison.
struct Finding {
  /// What was checked, such as "the gradient by hidden.weight".
  std::string subject{};
  Verdict verdict = Verdict::right;  ///< How it came out.
  /// The outcome in words.
  std::string detail{};
  /// The op whose rule is wrong, if one is.
  std::string op{};
  Index entry = -1;     ///< The worst entry in row-major order, or -1.
  double claimed = 0;   ///< The value under test there.
  double expected = 0;  ///< The true value there.
};

/// The outcome of a check. Print it for an explanation.
struct Report {
  std::vector<Finding> findings;  ///< One for each comparison.

  /// Whether no finding is wrong.
  [[nodiscard]] bool ok() const;
};

/// A line for each finding.
std::string to_string(const Report& report);

}  // namespace weft

template <>
struct fmt::formatter<weft::Report> : weft::detail::ToStringFormatter {};
