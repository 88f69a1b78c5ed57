#pragma once

#include <weft/graph/value.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// An input and its tensor for a check.
struct Feed {
  Value input;
  Tensor tensor;
};
using Feeds = std::vector<Feed>;

struct CheckOptions {
  /// 2 also checks second derivatives.
  int order = 1;
  /// The relative error that is allowed. All checks compute in double.
  double tolerance = 1e-6;
  /// A value with more elements than this is checked along random directions instead of one by one.
  Index max_entries = 256;
  int projections = 4;
  std::uint64_t seed = 0;
  /// The value of `Graph::training()`. Dropout keeps one mask throughout.
  bool training = true;
};

enum class Verdict : std::uint8_t {
  right,
  kink,  ///< The function has a corner or a jump just here, and all is right beside it.
  wrong,
};

/// The outcome of one comparison.
struct Finding {
  /// What was checked, such as "the gradient by hidden.weight".
  std::string subject{};
  Verdict verdict = Verdict::right;
  /// The outcome in words.
  std::string detail{};
  /// The op whose rule is wrong, if one is.
  std::string op{};
  /// The worst entry in row-major order, or -1, with the value under test and the true one.
  Index entry = -1;
  double claimed = 0;
  double expected = 0;
};

struct Report {
  std::vector<Finding> findings;

  [[nodiscard]] bool ok() const;
};

/// A line for each finding.
std::string to_string(const Report& report);

/// A position in row-major order as coordinates: "[2, 0]".
std::string entry_to_string(Index position, const Shape& shape);

}  // namespace weft

template <>
struct fmt::formatter<weft::Report> : weft::ToStringFormatter {};
