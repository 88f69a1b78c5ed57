#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// For each element, the product of all others along the axes from `first` up to `last`. It never
/// divides, so it and all its derivatives hold at zeros.
Value product_of_others(const Value& x, int first, int last);

}  // namespace weft
