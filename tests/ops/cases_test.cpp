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

std::vector<Tensor> draw_all(const OpCase& op, Index n, Index m, DType dtype) {
  std::vector<Tensor> tensors;
  for (const Sample sample : op.samples) {
    const Tensor tensor = draw(sample, n, m, tensors.size());
    tensors.push_back(is_float(tensor.dtype()) ? tensor.cast(dtype) : tensor);
  }
  return tensors;
}

/// The case with a symbolic number of rows. It gives the result, then each gradient.
Program program_for(const OpCase& op, const std::vector<Tensor>& tensors, DType dtype) {
  Graph graph(dtype);
  Inputs inputs;
  Inputs floats;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    using enum Sample;
    const Sample sample = op.samples[i];
    const bool has_rows =
        sample != row && sample != weights && sample != prototypes && sample != definite;
    const Shape& shape = tensors[i].shape();
    inputs.push_back(
        graph.input("input", has_rows ? shape.with(0, batch) : shape, tensors[i].dtype()));
    if (sample != labels) floats.push_back(inputs.back());
  }
  std::vector<Value> outputs{op.apply(inputs)};
  if (is_float(outputs[0].dtype())) {
    for (const Value& gradient : grad(mean(square(outputs[0])), floats))
      outputs.push_back(gradient);
  }
  return compile(inputs, outputs);
}

void check_case(const OpCase& op, Index n, Index m) {
  const Numbers expected = op.reference(draw_all(op, n, m, DType::f64));
  for (const std::string& instructions : instruction_sets()) {
    for (const DType dtype : {DType::f32, DType::f64}) {
      INFO(fmt::format("{} on {} by {} in {} with {}", op.name, n, m, dtype, instructions));
      const double tolerance = dtype == DType::f32 ? 3e-5 : 1e-12;
      const std::vector<Tensor> tensors = draw_all(op, n, m, dtype);
      with_instruction_set(instructions, [&] {
        const Program program = program_for(op, tensors, dtype);
        const std::vector<Tensor> compiled = program(tensors);
        const std::vector<Tensor> interpreted = interpret(program, tensors);
        CHECK(gap(compiled[0].to_vector<double>(), expected) <= tolerance);
        for (std::size_t i = 0; i < compiled.size(); ++i)
          CHECK(gap(compiled[i], interpreted[i]) <= tolerance);
      });
    }
  }
}

TEST_CASE(
    "every op gives its reference values, compiled and interpreted, on every instruction set") {
  // Sizes around each vector width, and large enough for tiles, panels and sums over tiles.
  const std::vector<std::pair<Index, Index>> sizes{{1, 1},   {1, 26},   {3, 5},   {7, 16},
                                                   {13, 33}, {67, 131}, {2111, 7}};
  for (const OpCase& op : op_cases()) {
    for (const auto& [n, m] : sizes) check_case(op, n, m);
  }
}

TEST_CASE("every op keeps its promises, and its first and second derivatives match differences") {
  for (const OpCase& op : op_cases()) {
    INFO(op.name);
    check_ok(check_op(op.apply, draw_all(op, 4, 3, DType::f64)));
    check_ok(check_op(op.apply, draw_all(op, 7, 19, DType::f64), {.order = 1, .max_entries = 0}));
  }
}

TEST_CASE("products whose rows collide in the cache are right") {
  for (const OpCase& op : op_cases()) {
    if (op.name.starts_with("matmul")) check_case(op, 70, 256);
  }
}

}  // namespace
}  // namespace weft::test
