#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// Floats become integers by truncation; one that does not fit is an error when the program runs.
Value cast(const Value& x, DType dtype);
inline Value cast_like(const Value& x, const Value& model) { return cast(x, model.dtype()); }

/// For elements that are known to fit. It cannot throw, which leaves the compiler more freedom.
Value unchecked_cast(const Value& x, DType dtype);

}  // namespace weft
