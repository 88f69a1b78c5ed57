#include <weft/graph/kernels/transposition.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/graph/kernels/transposition.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/graph/kernels/simd.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

template <class T>
void transpose_matrix(const Transposition& matrix) {
  const auto [source, rows, columns, from_step, target, to_step] = matrix;
  const T* from = static_cast<const T*>(source);
  T* to = static_cast<T*>(target);
  // A square of vectors costs as much however little of it is used.
  if (4 * std::min(rows, lanes<T>) * std::min(columns, lanes<T>) <= lanes<T> * lanes<T>) {
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) to[j * to_step + i] = from[i * from_step + j];
    }
    return;
  }
  for (Index i = 0; i < rows; i += lanes<T>) {
    const Part<T> down(rows - i);
    for (Index j = 0; j < columns; j += lanes<T>) {
      const Part<T> across(columns - j);
      Square<T> square;
      WEFT_UNROLL for (Index k = 0; k < lanes<T>; ++k) square[k] =
          across.load(from + std::min(i + k, rows - 1) * from_step + j);
      square = transposed<T>(square);
      WEFT_UNROLL for (Index k = 0; k < lanes<T>; ++k) {
        if (j + k < columns) down.store(square[k], to + (j + k) * to_step + i);
      }
    }
  }
}

TransposeFunction choose_transposition(DType dtype) {
  return dispatch(dtype, []<class T>(T) -> TransposeFunction { return transpose_matrix<T>; });
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_transposition);

TransposeFunction transpose_function(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_transposition)(dtype);
}

}  // namespace weft
#endif
