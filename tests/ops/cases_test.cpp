#include "cases.hpp"

#include <weft/graph/kernels/instruction_set.hpp>
#include <weft/graph/transform.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/builtin.hpp>

#include <algorithm>
#include <map>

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
        CHECK(std::ranges::equal(compiled, interpreted, same_bits));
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

TEST_CASE("every op can be made again from its kind and its attributes") {
  std::map<std::string_view, const OpKind*> by_name;
  const auto remake = [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (old.op() == nullptr || part_number(old)) return copy_node(old, inputs, target);
    const OpKind& kind = *static_cast<const OpKind*>(old.op()->kind_key());
    CHECK(by_name.emplace(kind.name, &kind).first->second == &kind);
    const Value twin = target.apply(kind.make(kind, old.op()->attributes().value()), inputs);
    CHECK((is_op(twin, kind) && twin.type() == old.type()));
    CHECK((twin.op()->attributes() == old.op()->attributes()));
    return twin;
  };
  const auto check_remade = [&](const Program& program, const std::vector<Tensor>& feeds) {
    const Program remade(rewrite(program.computation(), remake));
    CHECK(std::ranges::equal(remade(feeds), program(feeds), same_bits));
  };
  for (const OpCase& op : op_cases()) {
    INFO(op.name);
    const std::vector<Tensor> tensors = draw_all(op, 4, 3, DType::f32);
    check_remade(program_for(op, tensors, DType::f32), tensors);
  }
  check_remade(compile({}, {random_normal(Graph(DType::f64, 7), {3, 2})}), {});
  CHECK(by_name.size() > 85);
  check_error([] { kinds::slice.make(kinds::slice, {{"axis", 0.5}}); },
              {"not the attributes of slice"});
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
