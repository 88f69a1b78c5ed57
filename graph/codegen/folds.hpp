#pragma once

#include <weft/graph/codegen/code.hpp>
#include <weft/graph/kernels/reduce.hpp>

#include <limits>

namespace weft::codegen {

/// One step of a sum or an extreme. An extreme keeps NaN.
inline Id combine(Code& code, Reduction reduction, Id a, Id b) {
  if (reduction == Reduction::sum) return code.apply(Primitive::add, {a, b});
  const Primitive better = reduction == Reduction::max ? Primitive::larger : Primitive::smaller;
  return code.select(Relation::unordered, {a, a, a, code.apply(better, {a, b})});
}

/// What `combine` starts from.
inline double neutral(Reduction reduction) {
  constexpr double far = std::numeric_limits<double>::infinity();
  if (reduction == Reduction::sum) return 0;
  return reduction == Reduction::max ? -far : far;
}

}  // namespace weft::codegen
