#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// Floats become integers by truncation; one that does not fit is an error when the program runs.
Value cast(const Traced& x, DType dtype);
/// `x` in the element type of `model`.
Value cast_like(const Traced& x, const Traced& model);

}  // namespace weft
