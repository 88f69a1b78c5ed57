#pragma once

#include <weft/graph/type.hpp>

namespace weft {

/// Copies a matrix so that its columns become rows. The steps are from row to row, in elements.
struct Transposition {
  const void* from = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index from_step = 0;
  void* to = nullptr;
  Index to_step = 0;
};

using TransposeFunction = void (*)(const Transposition& matrix);

TransposeFunction transpose_function(DType dtype);

}  // namespace weft
