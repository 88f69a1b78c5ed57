#pragma once

#include <weft/graph/codegen/code.hpp>
#include <weft/graph/kernels/reduce.hpp>

#include <limits>

namespace weft::codegen {

/// One step of a sum or an extreme. An extreme keeps NaN, and may give -0 for 0.
inline Id combine(Code& code, Reduction reduction, Id a, Id b) {
  if (reduction == Reduction::sum) return code.apply(Primitive::add, {a, b});
  const Primitive better = reduction == Reduction::max ? Primitive::larger : Primitive::smaller;
  // One order gives a NaN, if there is one, and any bits added to that are still a NaN.
  return code.apply(Primitive::bit_or, {code.apply(better, {a, b}), code.apply(better, {b, a})});
}

/// What `combine` starts from.
inline double neutral(Reduction reduction) {
  constexpr double far = std::numeric_limits<double>::infinity();
  if (reduction == Reduction::sum) return 0;
  return reduction == Reduction::max ? -far : far;
}

}  // namespace weft::codegen
