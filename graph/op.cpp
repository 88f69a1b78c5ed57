#include <weft/graph/node.hpp>
#include <weft/graph/op.hpp>
#include <weft/graph/symbols.hpp>

#include <algorithm>
#include <cstring>

namespace weft {
namespace {

/// What `batch` stands for when an op is asked how it would split.
constexpr Index some_rows = 4096;

bool has_rows(const Value& value) { return value.shape().has_batch(); }

bool has_rows_first(const Value& value) {
  return value.rank() > 0 && counts_rows(value.shape()[0]);
}

bool cuts(const Split& split, std::size_t input) {
  return std::ranges::count(split.cut, input) > 0;
}

/// Whether the node has a split of this kind, which cuts each input that has rows along them.
bool splits_along_batch(const Value& node, Split::Kind kind) {
  const Split split = node.node().op->split(signature_of(node, Sizes::typical(some_rows)));
  const Inputs inputs = node.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (has_rows(inputs[i]) && !(has_rows_first(inputs[i]) && cuts(split, i))) return false;
  }
  return split.kind == kind && std::ranges::any_of(inputs, has_rows);
}

/// How many times the elements run through all rows.
Size sweeps_of_rows(const Shape& shape) {
  const auto axis = std::ranges::find_if(shape, counts_rows) - shape.begin();
  return shape.axes(0, static_cast<int>(axis)).elements();
}

/// Whether traits or split promise that each row of a node comes from the same row of its inputs.
bool goes_row_by_row(const Value& node) {
  const Traits traits = node.node().op->traits();
  if (traits.view) return sweeps_of_rows(node.shape()) == sweeps_of_rows(node.input(0).shape());
  return traits.elementwise ||
         (has_rows_first(node) && splits_along_batch(node, Split::Kind::rows));
}

}  // namespace

Value Op::gradient(const Backward& at) const {
  fail("op {} has no gradient rule, but {} depends on it; give it one, or use stop_gradient",
       name(), at.inputs[at.input].label());
}

Split Op::split(const Signature& signature) const {
  const Shape& shape = signature.output.shape;
  if (!traits().elementwise || shape.rank() == 0) return {};
  Split split = Split::rows({});
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const Shape& input = signature.inputs[i].shape;
    if (input.rank() == shape.rank() && input[0] == shape[0]) split.cut.push_back(i);
  }
  return split;
}

int Op::independent_axes(const Value& node, std::size_t input) const {
  const Split tiles = split(signature_of(node, Sizes::typical(some_rows)));
  return tiles.kind == Split::Kind::rows && cuts(tiles, input) ? 1 : 0;
}

Value Op::over_ranks(const OnRanks& at) const {
  const bool reads_rows = !traits().view && std::ranges::any_of(at.inputs, has_rows);
  if (has_rows(at.local) ? goes_row_by_row(at.local) : !reads_rows) return at.local;
  if (!has_rows(at.local) && splits_along_batch(at.local, Split::Kind::sum_of_rows))
    return at.combine(Combine::sum, at.local);
  fail("{} {} all rows at once, so it cannot be distributed{}", at.local,
       attributes_are_complete() ? "needs" : "may need",
       attributes_are_complete() ? "" : "; if it does not, give its op a split or over_ranks");
}

double Op::cost(const Signature& signature) const { return signature.elements(); }

double Signature::elements() const {
  Index count = output.shape.size();
  for (const Type& input : inputs) count += input.shape.size();
  for (const Type& further : further_outputs) count += further.shape.size();
  return static_cast<double>(count);
}

Kernel copy_kernel(const Signature& signature) {
  return [bytes = signature.output.bytes()](Operands at) {
    std::memmove(at.output<void>(), at.input<void>(0), bytes);
  };
}

Value apply_op(std::shared_ptr<const Op> op, const Inputs& inputs, std::source_location place) {
  const CallSite site(place);
  if (!op) fail("apply_op: the op is a null pointer");
  if (inputs.empty()) fail("{}: there are no inputs", op->name());
  if (inputs[0].empty())
    fail("{}: a Value is empty; assign it a node of the graph first", op->name());
  return inputs[0].graph().apply(std::move(op), inputs);
}

std::string settings_of(const Node& node) {
  std::string text;
  if (!node.op || node.op->traits().random) return text;
  for (const Attribute& setting : node.op->attributes().value_or(Attributes())) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::same_as<T, Index>) {
            // Files hold hashes of this text, in which `batch` is the least Index.
            text += fmt::format(" {}", value == batch ? std::numeric_limits<Index>::min() : value);
          } else if constexpr (std::is_arithmetic_v<T>) {
            text += fmt::format(" {}", +value);
          }
          if constexpr (std::same_as<T, std::vector<Index>>) {
            for (const Index item : value) text += fmt::format(" {}", item);
          }
        },
        setting.value);
  }
  return text;
}

Signature signature_of(const Value& value, const Sizes& sizes) {
  Signature signature{{}, sizes.of(value.type()), sizes.rows()};
  signature.inputs.reserve(value.node().inputs.size());
  for (std::size_t i = 0; i < value.node().inputs.size(); ++i)
    signature.inputs.push_back(sizes.of(value.input(i).type()));
  for (const Type& further : value.node().further_types)
    signature.further_outputs.push_back(sizes.of(further));
  return signature;
}

}  // namespace weft
