#include "cases.hpp"

namespace weft::test {
namespace {

Tensor draw(Sample sample, Index n, Index m, std::uint64_t seed) {
  switch (sample) {
    case Sample::matrix: return random_tensor({n, m}, seed, DType::f32, -2, 2);
    case Sample::positive: return random_tensor({n, m}, seed, DType::f32, 0.5, 2);
    case Sample::near_one: return random_tensor({n, m}, seed, DType::f32, 0.98, 1.02);
    case Sample::row: return random_tensor({m}, seed, DType::f32, 0.5, 2);
    case Sample::column: return random_tensor({n, 1}, seed, DType::f32, -2, -0.5);
    case Sample::weights: return random_tensor({m, m + 2}, seed);
    case Sample::prototypes: return random_tensor({m + 2, m}, seed);
    case Sample::labels: return random_labels(n, m, seed);
    default: break;
  }
  Tensor matrix = random_tensor({m, m}, seed, DType::f32, 0, 1 / static_cast<double>(m));
  for (Index i = 0; i < m; ++i) matrix.elements<float>()[i * m + i] += 2;
  return matrix;
}

}  // namespace

std::vector<Tensor> draw_all(const OpCase& op, Index n, Index m, DType dtype) {
  std::vector<Tensor> tensors;
  for (const Sample sample : op.samples) {
    const Tensor tensor = draw(sample, n, m, tensors.size());
    tensors.push_back(is_float(tensor.dtype()) ? tensor.cast(dtype) : tensor);
  }
  return tensors;
}

Inputs inputs_for(const OpCase& op, const std::vector<Tensor>& tensors, Graph graph) {
  Inputs inputs;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Sample sample = op.samples[i];
    const bool has_rows = sample != Sample::row && sample != Sample::weights &&
                          sample != Sample::prototypes && sample != Sample::definite;
    const Shape& shape = tensors[i].shape();
    inputs.push_back(graph.input(fmt::format("input{}", i), has_rows ? shape.with(0, batch) : shape,
                                 tensors[i].dtype()));
  }
  return inputs;
}

}  // namespace weft::test
