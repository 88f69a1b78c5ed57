#pragma once

#include "support.hpp"

namespace weft::test {

/// What a case feeds to one input, for a trial of n rows and m columns.
enum class Sample : std::uint8_t {
  matrix,      ///< [n, m] in (-2, 2).
  positive,    ///< [n, m] in (0.5, 2).
  near_one,    ///< [n, m] in (0.98, 1.02).
  row,         ///< [m].
  column,      ///< [n, 1].
  weights,     ///< [m, m + 2].
  prototypes,  ///< [m + 2, m].
  definite,    ///< [m, m], positive definite.
  labels,      ///< [n] of i32 below m.
};

struct OpCase {
  std::string name;
  std::vector<Sample> samples;
  OpFunction apply;
  /// The result in row-major order, from Eigen or the standard library.
  std::function<Numbers(const std::vector<Tensor>&)> reference;
  /// Whether ONNX can take it. If not, it must be refused by name.
  bool is_exported = true;
};

const std::vector<OpCase>& op_cases();

/// A tensor for each input, for a trial of n rows and m columns.
std::vector<Tensor> draw_all(const OpCase& op, Index n, Index m, DType dtype);
/// Inputs for those, with `batch` in place of n.
Inputs inputs_for(const OpCase& op, const std::vector<Tensor>& tensors, Graph graph);

}  // namespace weft::test
