#pragma once

#include <weft/graph/op.hpp>

namespace weft {

/// For a node of `log` or `log1p` whose argument is made of exponentials: the same without forming
/// that argument, which underflows or overflows long before its logarithm does.
std::optional<Restatement> restate_logarithm(const Value& node);

}  // namespace weft
