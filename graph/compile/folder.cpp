#include <weft/graph/compile/folder.hpp>
#include <weft/graph/run/interpreter.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <typeinfo>

namespace weft::compiler {
namespace {

bool is_large(const Type& type) { return type.bytes() >= 16'384; }

template <class List>
void append_list(std::string& key, const List& list) {
  append_bits(key, list.end() - list.begin());
  for (const auto item : list) append_bits(key, item);
}

void append_attribute(std::string& key, const Attribute& attribute) {
  append_list(key, attribute.name);
  append_bits(key, attribute.value.index());
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_class_v<T>) {
          append_list(key, value);
        } else {
          append_bits(key, value);
        }
      },
      attribute.value);
}

}  // namespace

std::optional<Tensor> Folder::fold(const Value& node, const Inputs& inputs) {
  if (const std::optional<std::size_t> part = part_number(node))
    return fold_output(inputs[0], inputs[0].inputs(), *part, node.type());
  return is_tuple(node) ? std::nullopt : fold_output(node, inputs, 0, node.type());
}

std::optional<Tensor> Folder::fold_output(const Value& node, const Inputs& inputs,
                                          std::size_t output, const Type& type) {
  const auto& op = node.node().op;
  const auto is_constant = [](const Value& input) {
    return input.node().kind == Node::Kind::constant;
  };
  if (!op || !std::ranges::all_of(inputs, is_constant) || !op->attributes()) return std::nullopt;
  std::vector<Tensor> arguments;
  Index elements = 1;
  for (const Value& input : inputs) {
    arguments.push_back(input.node().data);
    elements += input.shape().size();
  }
  if (type.shape.size() > elements) return std::nullopt;
  if (!is_large(type)) return evaluate(node, arguments, sizes_.rows())[output];

  std::string recipe = identity_of(node.node());
  append_bits(recipe, output);
  // Kernels are told the number of rows, but none of Weft's own asks.
  if (op->kind_key() == nullptr) append_bits(recipe, sizes_.rows());
  for (const Tensor& argument : arguments) {
    const std::string part = recipe_of(argument);
    recipe += fmt::format("{} {} ", argument.type(), part.size()) + part;
  }
  const auto twin = known_.find(recipe);
  Tensor result =
      twin != known_.end() ? twin->second : evaluate(node, arguments, sizes_.rows())[output];
  // A recipe can double at each step. A long one gives way to a name that no other plan has.
  recipes_[result.data()] =
      recipe.size() < 65'536 ? recipe : fmt::format("{} node {}", sizes_, count_++);
  return result;
}

std::string Folder::recipe_of(const Tensor& constant) const {
  if (!is_large(constant.type()))
    return {static_cast<const char*>(constant.data()),
            static_cast<std::size_t>(constant.type().bytes())};
  const auto made = recipes_.find(constant.data());
  return made != recipes_.end() ? made->second : fmt::format("{}", constant.data());
}

Folded Folder::among(const std::vector<Tensor>& constants) const {
  Folded found;
  for (const Tensor& constant : constants) {
    const auto made = recipes_.find(constant.data());
    if (made != recipes_.end() && is_large(constant.type())) found.emplace(made->second, constant);
  }
  return found;
}

std::string identity_of(const Node& node) {
  std::string key;
  if (node.kind == Node::Kind::constant && node.data.size() == 1) {
    append_bits(key, node.data.item());
  } else if (const auto attributes = node.op ? node.op->attributes() : std::nullopt) {
    const Op& op = *node.op;
    key.reserve(120);
    append_bits(key, reinterpret_cast<std::uintptr_t>(&typeid(op)));
    if (const void* kind = op.kind_key()) {
      append_bits(key, reinterpret_cast<std::uintptr_t>(kind));
    } else if (op.attributes_are_complete()) {
      append_list(key, op.name());
    } else {
      append_bits(key, reinterpret_cast<std::uintptr_t>(&op));
    }
    append_bits(key, attributes->size());
    for (const Attribute& attribute : *attributes) append_attribute(key, attribute);
  } else {
    return key;
  }
  append_list(key, node.type.shape);
  append_bits(key, node.type.dtype);
  append_bits(key, node.kind);
  return key;
}

}  // namespace weft::compiler
