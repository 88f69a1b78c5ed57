#include <weft/graph/compile/describe.hpp>
#include <weft/graph/compile/sites.hpp>
#include <weft/graph/expression/expressible.hpp>

#include <map>

namespace weft::compiler {
namespace {

Value behind_views(Value node) {
  while (is_view(node)) node = node.input(0);
  return node;
}

/// How tightly an operator binds. Names and calls bind tightest.
enum class Binding : std::uint8_t { comparison, sum, product, sign, name };

Binding binding_of(std::string_view infix, std::size_t operands) {
  if (infix.empty()) return Binding::name;
  if (operands == 1) return Binding::sign;
  if (infix == "*" || infix == "/") return Binding::product;
  return infix == "+" || infix == "-" ? Binding::sum : Binding::comparison;
}

struct Phrase {
  std::string text;
  Binding binding = Binding::name;

  [[nodiscard]] std::string bracketed_if(bool is_loose) const {
    return is_loose ? "(" + text + ")" : text;
  }
};

/// A node's op on these operands. Brackets show the order in which it rounds.
Phrase phrase_of(const Value& node, const std::vector<Phrase>& operands) {
  const auto* op = dynamic_cast<const expression::Expressible*>(node.op());
  const std::string infix(op != nullptr ? op->infix() : "");
  const Binding own = binding_of(infix, operands.size());
  if (own == Binding::name) {
    std::string list;
    for (const Phrase& operand : operands) list += (list.empty() ? "" : ", ") + operand.text;
    return {fmt::format("{}({})", node.op()->name(), list)};
  }
  const std::string right = operands.back().bracketed_if(operands.back().binding <= own);
  if (own == Binding::sign) return {infix + right, own};
  const bool is_loose = operands[0].binding < own || operands[0].binding == Binding::comparison;
  return {fmt::format("{} {} {}", operands[0].bracketed_if(is_loose), infix, right), own};
}

std::string name_of(const Value& node) {
  const bool is_number = node.node().kind == Node::Kind::constant && node.shape().size() == 1;
  return is_number ? fmt::format("{:g}", node.node().data.item()) : node.label();
}

}  // namespace

std::vector<std::string> describe(const BoundKernel& kernel) {
  if (kernel.purpose == Purpose::backup) return {fmt::format("back up {}", kernel.nodes[0])};
  if (kernel.purpose == Purpose::total)
    return {fmt::format("{} = the total of its chunks", kernel.nodes[0])};
  std::map<NodeId, int> uses;
  for (const Value& stored : kernel.stored) uses[stored.id()] = 2;
  for (const Value& node : kernel.nodes) {
    for (const Value& input : node.inputs()) ++uses[behind_views(input).id()];
  }
  std::vector<std::string> lines;
  std::map<NodeId, Phrase> inlined;
  for (const Value& node : kernel.nodes) {
    std::vector<Phrase> operands;
    for (const Value& input : node.inputs()) {
      const auto found = inlined.find(behind_views(input).id());
      operands.push_back(found != inlined.end() ? found->second
                                                : Phrase{name_of(behind_views(input))});
    }
    Phrase phrase = phrase_of(node, operands);
    if (uses[node.id()] == 1) {
      inlined.emplace(node.id(), std::move(phrase));
    } else {
      lines.push_back(fmt::format("{} = {}", node, phrase.text));
    }
  }
  return lines;
}

}  // namespace weft::compiler
