#include <weft/ops/broadcast.hpp>
#include <weft/ops/broadcast_loop.hpp>
#include <weft/ops/formula.hpp>
#include <weft/ops/kernels/map.hpp>
#include <weft/ops/logarithms.hpp>

#include <algorithm>
#include <bit>
#include <span>

namespace weft {
namespace {

/// The loops of one formula, which the list keeps together.
std::span<const MapKernel> kernels_for(std::string_view text, DType dtype) {
  const auto matches = [&](const MapKernel& k) { return k.dtype == dtype && k.formula == text; };
  const std::vector<MapKernel>& all = map_kernels();
  const auto first = std::find_if(all.begin(), all.end(), matches);
  return {first, std::find_if_not(first, all.end(), matches)};
}

/// Null if no loop of this formula suits the way that the inputs are broadcast.
MapFunction find_loop(std::string_view text, const Signature& signature) {
  const std::span<const MapKernel> candidates = kernels_for(text, signature.output.dtype);
  if (candidates.empty()) return nullptr;
  const BroadcastLoop innermost = broadcast_loops(signature).front();
  unsigned repeated = 0;  // Bit i is set if input i is broadcast along the innermost loop.
  for (std::size_t i = 0; i < innermost.steps.size(); ++i) {
    if (innermost.steps[i] == 0) repeated |= 1U << i;
  }
  for (const MapKernel& kernel : candidates) {
    if (kernel.repeated == repeated || innermost.count == 1) return kernel.function;
  }
  return nullptr;
}

std::string call_text(std::string_view name, const std::vector<std::string>& arguments) {
  std::string text(name);
  for (const std::string& argument : arguments) text += (text == name ? "(" : ",") + argument;
  return text + ")";
}

}  // namespace

std::string Formula::name() const {
  return rule_ != nullptr ? text_.substr(0, text_.find('(')) : text_;
}

Type Formula::infer(const Inputs& inputs) const {
  for (const Value& input : inputs) require_same_dtype(inputs[0], input);
  if (kernels_for(text_, inputs[0].dtype()).empty()) require_float(inputs[0]);
  return {broadcast_shape(inputs), inputs[0].dtype()};
}

Kernel Formula::kernel(const Signature& signature) const {
  return formula_kernel(text_, signature);
}

Value Formula::gradient(const Backward& at) const {
  return rule_ != nullptr ? rule_(at) : Op::gradient(at);
}

double Formula::cost(const Signature& signature) const {
  // Nanoseconds an element beyond moving it, in f32 with AVX-512.
  constexpr std::array<std::pair<std::string_view, double>, 9> slow{{{"exp", 0.15},
                                                                     {"log", 0.3},
                                                                     {"sin", 0.3},
                                                                     {"cos", 0.3},
                                                                     {"tanh(", 0.3},
                                                                     {"sigmoid(", 0.3},
                                                                     {"softplus", 0.6},
                                                                     {"sqrt", 0.2},
                                                                     {"pow", 5}}};
  double each = 0.04;
  for (const auto& [word, time] : slow) {
    if (text_.find(word) != std::string::npos) each += time;
  }
  return each * static_cast<double>(signature.output.shape.size());
}

/// The operand that the result equals whatever its elements are, if there is one.
Value Formula::unchanged_operand(const Inputs& inputs) const {
  const std::string op = name();
  const auto number = [&](std::size_t i) { return constant_value(inputs[i]); };
  if (op == "multiply" && number(0) == 1.0) return inputs[1];
  if ((op == "multiply" || op == "divide") && number(1) == 1.0) return inputs[0];
  if (op == "keep" && number(1).value_or(0) != 0) return inputs[0];
  if (op == "where" && number(0)) return inputs[number(0) != 0.0 ? 1 : 2];
  if (op == "negate" && is_op(inputs[0], "negate")) return inputs[0].input(0);
  return {};
}

std::optional<Restatement> Formula::restate(const Value& node) const {
  return text_.starts_with("log") ? restate_logarithm(node) : std::nullopt;
}

Value Formula::simplify(const Site& site) const {
  Inputs inputs = site.inputs;
  std::transform(inputs.begin(), inputs.end(), inputs.begin(), before_broadcast);
  Value result = unchanged_operand(inputs);
  if (result.empty() && !same_nodes(inputs, site.inputs)) result = apply_op(*this, inputs);
  return result.empty() ? result : broadcast_to(result, site.type.shape);
}

Value Formula::fuse(const Site& site) const {
  if (rule_ == nullptr) return {};
  unsigned absorbable = 0;
  for (std::size_t i = 0; i < site.inputs.size(); ++i) {
    const Value& input = site.inputs[i];
    if (site.sole_reader[i] && input.op_as<Formula>() != nullptr && input.type() == site.type) {
      absorbable |= 1U << i;
    }
  }
  // Every subset of those inputs, starting with all of them: subtracting 1 and masking counts down
  // in the absorbable bits alone.
  for (unsigned chosen = absorbable; chosen != 0; chosen = (chosen - 1) & absorbable) {
    std::vector<std::string> arguments;
    Inputs operands;
    for (std::size_t i = 0; i < site.inputs.size(); ++i) {
      const Value& input = site.inputs[i];
      const bool absorbed = (chosen >> i & 1U) != 0;
      arguments.push_back(absorbed ? input.op_as<Formula>()->text_ : "_");
      for (const Value& operand : absorbed ? input.inputs() : Inputs{input})
        operands.push_back(operand);
    }
    Signature signature{{}, site.type};
    for (const Value& operand : operands) signature.inputs.push_back(operand.type());
    std::string text = call_text(name(), arguments);
    if (find_loop(text, signature) != nullptr) {
      return apply_op(Formula(std::move(text), nullptr), operands);
    }
  }
  return {};
}

Inputs to_inputs(std::string_view op, const std::vector<Operand>& operands) {
  const auto model = std::find_if(operands.begin(), operands.end(),
                                  [](const Operand& operand) { return !operand.value.empty(); });
  if (model == operands.end()) fail("{}: no operand is a node of a graph", op);
  Inputs inputs;
  for (const Operand& operand : operands) {
    try {
      inputs.push_back(operand.number
                           ? model->value.graph().constant(*operand.number, model->value.dtype())
                           : operand.value);
    } catch (const Error& error) {
      fail("{} of {}: {}", op, model->value, error.what());
    }
  }
  return inputs;
}

Value formula(std::string_view name, const std::vector<Operand>& operands, GradientRule rule) {
  const CallSite site(operands[0].place);
  const std::vector<std::string> blanks(operands.size(), "_");
  return apply_op(Formula(call_text(name, blanks), rule), to_inputs(name, operands));
}

Kernel formula_kernel(std::string_view text, const Signature& signature) {
  const MapFunction function = find_loop(text, signature);
  if (function == nullptr) fail("there is no kernel for {} in {}", text, signature.output.dtype);
  const std::vector<BroadcastLoop> loops = broadcast_loops(signature);
  MapLayout layout{.rows = loops[1].count, .columns = loops[0].count};
  std::copy(loops[1].steps.begin(), loops[1].steps.end(), layout.row_steps.begin());
  if (loops.size() == 2) return [function, layout](Operands at) { function(layout, at.pointers); };

  const Index plane = layout.rows * layout.columns;
  const Index planes = signature.output.shape.size() / plane;
  const Index bytes = element_bytes(signature.output.dtype);
  return [=](Operands at) {
    std::array<void*, max_map_operands + 1> pointers{};
    for (Index turn = 0; turn < planes; ++turn) {
      pointers[0] = at.output<std::byte>() + turn * plane * bytes;
      for (std::size_t i = 0; i < loops[0].steps.size(); ++i) {
        pointers[i + 1] =
            static_cast<std::byte*>(at.pointers[i + 1]) + offset_on_turn(loops, 2, i, turn) * bytes;
      }
      function(layout, pointers.data());
    }
  };
}

}  // namespace weft
