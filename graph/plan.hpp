#pragma once

#include <weft/graph/format.hpp>

#include <string>

namespace weft {

/// How a program runs at one set of sizes. Print it, or draw it with `to_dot`.
class Plan {
 protected:
  Plan() = default;
};

/// The stages, their tasks, and the ops and regions that each runs, as formulas. The wording may
/// change between versions.
std::string to_string(const Plan& plan);

}  // namespace weft

template <>
struct fmt::formatter<weft::Plan> : weft::detail::ToStringFormatter {};
