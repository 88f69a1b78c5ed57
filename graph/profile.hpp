#pragma once

#include <weft/graph/program.hpp>

#include <string>
#include <vector>

namespace weft {

/// A line of a Profile.
struct NodeTime {
  /// The label, shape and formula of a node of the plan, or of each result of a region.
  std::string node;
  double seconds = 0;  ///< In one step.
};

/// Where the time of a step goes. Print it for a table.
struct Profile {
  /// The slowest first.
  std::vector<NodeTime> nodes;
};

/// The mean time of each node in a step on one thread. It runs on a copy of the variables.
Profile profile(const Program& program, const std::vector<Tensor>& feeds, int steps = 100);

/// A table of times and shares.
std::string to_string(const Profile& profile);

}  // namespace weft

template <>
struct fmt::formatter<weft::Profile> : weft::detail::ToStringFormatter {};
