#pragma once

#include <weft/graph/codegen/code.hpp>

namespace weft::codegen {

/// a / b with the bits of a division, for a `b` that the current loop does not change. It
/// multiplies instead, which leaves the slow divider free.
Id divide_by_invariant(Code& code, Id a, Id b);

}  // namespace weft::codegen
