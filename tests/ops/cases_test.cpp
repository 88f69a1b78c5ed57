#include "cases.hpp"

#include <weft/graph/kernels/instruction_set.hpp>

namespace weft::test {
namespace {

/// The case with a symbolic number of rows. It gives the result, then each gradient.
Program program_for(const OpCase& op, const std::vector<Tensor>& tensors, DType dtype) {
  const Inputs inputs = inputs_for(op, tensors, Graph(dtype));
  Inputs floats = inputs;
  std::erase_if(floats, [](const Value& input) { return !is_float(input.dtype()); });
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

TEST_CASE("products with a matrix too large for the cache are right") {
  for (const OpCase& op : op_cases()) {
    if (op.name == "matmul") check_case(op, 31, 530);
  }
}

}  // namespace
}  // namespace weft::test
