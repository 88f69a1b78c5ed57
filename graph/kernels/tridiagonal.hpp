#pragma once

#include <weft/graph/type.hpp>

namespace weft {

/// A symmetric tridiagonal matrix T, from one whose largest element is about 1, and a square
/// matrix Q, column by column.
struct Tridiagonal {
  Index size = 0;
  double* diagonal = nullptr;
  double* beside = nullptr;
  double* vectors = nullptr;
};

/// Rotates T until it is diagonal, and Q with it, so that Q T Q^T stays what it was.
using DiagonalizeFunction = void (*)(const Tridiagonal& matrix);

DiagonalizeFunction diagonalize_function();

}  // namespace weft
