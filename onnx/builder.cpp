#include <weft/graph/symbols.hpp>
#include <weft/onnx/builder.hpp>

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

namespace weft::onnx_writer {
namespace {

int element_type(DType dtype) {
  if (dtype == DType::i32) return onnx::TensorProto::INT32;
  return dtype == DType::f32 ? onnx::TensorProto::FLOAT : onnx::TensorProto::DOUBLE;
}

void describe(onnx::ValueInfoProto& info, const std::string& name, const Type& type) {
  info.set_name(name);
  onnx::TypeProto::Tensor& tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(element_type(type.dtype));
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const Index size : type.shape) {
    if (is_symbolic(size)) {
      shape.add_dim()->set_dim_param(to_string(Size(size)));
    } else {
      shape.add_dim()->set_dim_value(size);
    }
  }
}

}  // namespace

struct Builder::State {
  Name fresh() { return fmt::format("weft/{}", count++); }
  onnx::GraphProto& graph() { return bodies.empty() ? *model.mutable_graph() : bodies.back(); }
  void claim(const std::string& name) {
    if (!public_names.insert(name).second)
      fail("to_onnx: two inputs or outputs are named {}; rename one with named()", name);
  }

  onnx::ModelProto model;
  /// Of the loops that are being written, the innermost last.
  std::vector<onnx::GraphProto> bodies;
  Index count = 0;
  std::set<std::string> public_names;
  /// For each symbol, a vector that holds its value.
  std::map<Index, Name> symbols;
};

Builder::Builder() : state_(std::make_shared<State>()) {}

Name Builder::input(const std::string& name, const Type& type) {
  state_->claim(name);
  describe(*state_->graph().add_input(), name, type);
  for (Index axis = 0; axis < type.shape.rank(); ++axis) {
    const std::optional<LinearSize> size = as_linear(type.shape[axis]);
    if (!size || state_->symbols.contains(size->symbol)) continue;
    Name value = node("Shape", {name}, {{"start", axis}, {"end", axis + 1}});
    if (size->offset != 0) value = node("Sub", {value, integers({size->offset})});
    if (size->multiple != 1) value = node("Div", {value, integers({size->multiple})});
    state_->symbols.emplace(size->symbol, value);
  }
  return name;
}

void Builder::output(const std::string& name, const Name& value, const Type& type) {
  state_->claim(name);
  node("Identity", {value});
  state_->graph().mutable_node()->rbegin()->set_output(0, name);
  describe(*state_->graph().add_output(), name, type);
}

Name Builder::node(const std::string& op, const std::vector<Name>& inputs,
                   const Attributes& attributes) {
  onnx::NodeProto& added = *state_->graph().add_node();
  added.set_op_type(op);
  for (const Name& input : inputs) added.add_input(input);
  added.add_output(state_->fresh());
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *added.add_attribute();
    attribute.set_name(name);
    if (const auto* list = std::get_if<Integers>(&value)) {
      attribute.set_type(onnx::AttributeProto::INTS);
      for (const Index item : *list) attribute.add_ints(item);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      attribute.set_type(onnx::AttributeProto::STRING);
      attribute.set_s(*text);
    } else {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(std::get<Index>(value));
    }
  }
  return added.output(0);
}

Name Builder::constant(const Tensor& tensor) {
  onnx::TensorProto& added = *state_->graph().add_initializer();
  added.set_name(state_->fresh());
  added.set_data_type(element_type(tensor.dtype()));
  for (const Index size : tensor.shape()) added.add_dims(size);
  if (tensor.size() > 0) added.set_raw_data(tensor.data(), tensor.type().bytes());
  return added.name();
}

Name Builder::integers(const Integers& values) {
  onnx::TensorProto& added = *state_->graph().add_initializer();
  added.set_name(state_->fresh());
  added.set_data_type(onnx::TensorProto::INT64);
  added.add_dims(std::ssize(values));
  for (const Index value : values) added.add_int64_data(value);
  return added.name();
}

Name Builder::size(Index size) {
  if (const auto symbol = state_->symbols.find(size); symbol != state_->symbols.end())
    return symbol->second;
  if (is_symbolic(size) && polynomial_of(size) == Polynomial(1, {size})) {
    const auto quotient = as_quotient(size);
    if (!quotient) fail("to_onnx: the size {} cannot be exported", Size(size));
    // Div rounds towards 0, but Mod takes the sign of the divisor.
    const Name dividend = this->size(quotient->first);
    const Name divisor = this->size(quotient->second);
    return node("Div", {node("Sub", {dividend, node("Mod", {dividend, divisor})}), divisor});
  }
  const Polynomial formula = polynomial_of(size);
  Name total = integers({formula.constant_term()});
  for (const auto& [unknowns, coefficient] : formula.terms()) {
    if (unknowns.empty()) continue;
    Name term = integers({coefficient});
    for (const Index unknown : unknowns) term = node("Mul", {term, this->size(unknown)});
    total = node("Add", {total, term});
  }
  return total;
}

Name Builder::sizes(const Integers& values) {
  if (std::ranges::none_of(values, is_symbolic)) return integers(values);
  std::vector<Name> parts;
  for (const Index value : values) parts.push_back(size(value));
  return node("Concat", parts, {{"axis", 0}});
}

Name Builder::cast(const Name& value, DType dtype) {
  return node("Cast", {value}, {{"to", element_type(dtype)}});
}

std::vector<Name> Builder::scan(
    const Loop& loop,
    const std::function<std::vector<Name>(const std::vector<Name>&)>& write_step) {
  state_->bodies.emplace_back().set_name(state_->fresh());
  std::vector<Name> arguments;
  for (const Type& type : loop.step_inputs)
    describe(*state_->graph().add_input(), arguments.emplace_back(state_->fresh()), type);
  for (std::size_t i = 0; const Name& result : write_step(arguments)) {
    const Name own = node("Identity", {result});
    describe(*state_->graph().add_output(), own, loop.step_outputs[i++]);
  }
  onnx::GraphProto body = std::move(state_->bodies.back());
  state_->bodies.pop_back();

  const auto directions = [&](std::size_t count) {
    return Integers(count - loop.states, loop.reverse ? 1 : 0);
  };
  Attributes attributes{{"num_scan_inputs", static_cast<Index>(loop.inputs.size() - loop.states)},
                        {"scan_input_directions", directions(loop.inputs.size())}};
  if (loop.step_outputs.size() > loop.states)
    attributes["scan_output_directions"] = directions(loop.step_outputs.size());
  std::vector<Name> outputs{node("Scan", loop.inputs, attributes)};
  onnx::NodeProto& added = *state_->graph().mutable_node()->rbegin();
  while (outputs.size() < loop.step_outputs.size())
    added.add_output(outputs.emplace_back(state_->fresh()));
  onnx::AttributeProto& attribute = *added.add_attribute();
  attribute.set_name("body");
  attribute.set_type(onnx::AttributeProto::GRAPH);
  *attribute.mutable_g() = std::move(body);
  return outputs;
}

std::string Builder::finish(const std::map<std::string, std::string>& metadata) {
  onnx::ModelProto& model = state_->model;
  model.set_ir_version(8);
  model.set_producer_name("weft");
  model.add_opset_import()->set_version(17);
  state_->graph().set_name("weft");
  for (const auto& [key, value] : metadata) {
    onnx::StringStringEntryProto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  if (model.ByteSizeLong() >= std::size_t{1} << 31U)
    fail("to_onnx: the model is past ONNX's limit of 2 GB");
  return model.SerializeAsString();
}

}  // namespace weft::onnx_writer
