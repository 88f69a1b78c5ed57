#include <weft/graph/compile/body_plan.hpp>
#include <weft/graph/compile/describe.hpp>
#include <weft/graph/compile/sites.hpp>
#include <weft/graph/expression/expressible.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <map>

namespace weft::compiler {
namespace {

/// A longer formula gets a line of its own.
constexpr std::size_t longest_phrase = 60;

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
    std::vector<std::string> arguments;
    for (const Phrase& operand : operands) arguments.push_back(operand.text);
    if (const auto* built_in = node.op_as<OwnOp>())
      arguments = built_in->shown_arguments(std::move(arguments));
    std::string list;
    for (const std::string& argument : arguments) list += (list.empty() ? "" : ", ") + argument;
    return {fmt::format("{}({})", node.op()->name(), list)};
  }
  const std::string right = operands.back().bracketed_if(operands.back().binding <= own);
  if (own == Binding::sign) return {infix + right, own};
  const bool is_loose = operands[0].binding < own || operands[0].binding == Binding::comparison;
  return {fmt::format("{} {} {}", operands[0].bracketed_if(is_loose), infix, right), own};
}

/// The shortest text that gives the number back.
std::string number_in(const Value& constant) {
  const double number = constant.node().data.item();
  return constant.dtype() == DType::f32 ? fmt::format("{}", static_cast<float>(number))
                                        : fmt::format("{}", number);
}

Shape without_leading_ones(const Shape& shape) {
  int first = 0;
  while (first < shape.rank() && shape[first] == 1) ++first;
  return shape.axes(first);
}

class Description {
 public:
  explicit Description(const BoundKernel& kernel) : kernel_(kernel) {
    for (const Value& stored : kernel.stored) uses_[stored.id()] = 2;
    for (const Value& node : kernel.nodes) {
      for (const Value& input : node.inputs()) ++uses_[behind_views(input).id()];
    }
  }

  std::vector<std::string> lines() {
    std::vector<std::string> lines;
    for (const Value& node : kernel_.nodes) {
      std::vector<Phrase> operands;
      for (const Value& input : node.inputs()) operands.push_back(operand(input));
      Phrase phrase = phrase_of(node, operands);
      if (uses_[node.id()] == 1 && node.node().name.empty() &&
          phrase.text.size() <= longest_phrase) {
        inlined_.emplace(node.id(), std::move(phrase));
      } else {
        lines.push_back(fmt::format("{} = {}", subject(node), phrase.text));
      }
    }
    return lines;
  }

  /// A node's name and the shape of each of its outputs.
  [[nodiscard]] std::string subject(const Value& node) const {
    std::string text = fmt::format("{} {}", name_of(node), node.shape());
    for (const Type& further : node.node().further_types)
      text += fmt::format(", {}", further.shape);
    return text;
  }

 private:
  [[nodiscard]] std::string name_of(const Value& node) const {
    if (node.node().kind == Node::Kind::constant && node.shape().size() == 1)
      return number_in(node);
    if (const std::optional<std::size_t> part = part_number(node))
      return fmt::format("{}.{}", node.input(0).label(), *part);
    const auto update =
        std::ranges::find_if(kernel_.updates, [&](const Update& one) { return one.next.is(node); });
    return update == kernel_.updates.end() ? node.label() : "next " + update->variable.label();
  }

  [[nodiscard]] Phrase operand(const Value& input) const {
    const Value source = behind_views(input);
    const auto found = inlined_.find(source.id());
    Phrase phrase = found != inlined_.end() ? found->second : Phrase{name_of(source)};
    if (without_leading_ones(input.shape()) == without_leading_ones(source.shape())) return phrase;
    return {fmt::format("reshape({}, {})", phrase.text, input.shape())};
  }

  const BoundKernel& kernel_;
  std::map<NodeId, int> uses_;
  std::map<NodeId, Phrase> inlined_;
};

}  // namespace

std::vector<std::string> describe(const BoundKernel& kernel) {
  if (kernel.purpose == Purpose::backup) return {fmt::format("back up {}", kernel.nodes[0])};
  Description description(kernel);
  if (kernel.purpose == Purpose::total)
    return {description.subject(kernel.nodes[0]) + " = the total of its chunks"};
  std::vector<std::string> lines = description.lines();
  if (!kernel.body) return lines;
  const Course& course = kernel.nodes[0].op_as<Loop>()->course;
  const Tiling& tiling = kernel.body->tiling;
  lines[0] += fmt::format(", {}{} steps", course.limit ? "at most " : "", course.steps);
  if (course.reverse) lines[0] += " in reverse";
  if (tiling.tiles > 1) lines[0] += fmt::format(" for each tile of {} rows", tiling.tile_rows);
  return lines;
}

}  // namespace weft::compiler
