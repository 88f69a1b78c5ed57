#pragma once

#include <weft/graph/op.hpp>

namespace weft::detail {

/// What the op of `node` makes of it for all rows, or an empty Value if it has no rule. The other
/// arguments are those of Mapping.
Value map_by_rule(const Value& node, const Inputs& inputs, const std::vector<bool>& is_mapped,
                  Index rows);

}  // namespace weft::detail
