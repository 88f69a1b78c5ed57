// A formula is first read for the rows that no index names. If those come out as they were, it is
// made again on the list of named rows, in which each row's terms meet at its first mention.
//
//     w - rate * sum_by_index(i, rows)   ->   g = sum_by_index(first_places(i), rows)
//                                             set_rows(w, i, gather(w, i) - rate * g)
//
// A factor of 0 counts as giving 0 here, whatever it multiplies or is divided by.

#include <weft/graph/loop.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/call.hpp>
#include <weft/ops/lookup.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/sparse_rows.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <set>

namespace weft {
namespace {

/// With fewer elements than this, a pass over a table costs less than the calls that would save it.
constexpr Index least_sparse_table = 4096;
/// A list must be shorter than its table by this factor.
constexpr Index least_sparsity = 4;
/// No more of a formula is read than this many nodes.
constexpr std::size_t longest_formula = 200;

/// For each index in a list, the position of the first that equals it.
struct FirstPlaces final : BuiltinOp {
  FirstPlaces() : BuiltinOp(kinds::first_places) {}

  static int bits_of_hash(const Signature& signature) {
    return static_cast<int>(
               std::bit_width(static_cast<std::uint64_t>(signature.output.shape.size()))) +
           2;
  }

  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return [count = signature.output.shape.size(), bits = bits_of_hash(signature)](Operands at) {
      const auto* indices = at.input<std::int32_t>(0);
      auto* places = reinterpret_cast<std::int32_t*>(at.scratch);
      const std::uint64_t size = std::uint64_t{1} << bits;
      std::fill_n(places, size, -1);
      for (std::int32_t i = 0; i < count; ++i) {
        std::uint64_t slot =
            static_cast<std::uint64_t>(indices[i]) * 0x9E3779B97F4A7C15U >> (64 - bits);
        while (places[slot] >= 0 && indices[places[slot]] != indices[i])
          slot = (slot + 1) & (size - 1);
        at.output<std::int32_t>()[i] = places[slot] = places[slot] < 0 ? i : places[slot];
      }
    };
  }
  Index scratch_bytes(const Signature& signature) const override {
    return Index{sizeof(std::int32_t)} << bits_of_hash(signature);
  }
  double cost(const Signature& signature) const override { return signature.elements(); }
};

/// A table with some rows replaced. Of those with one index, the first counts.
struct SetRows final : BuiltinOp {
  SetRows() : BuiltinOp(kinds::set_rows) {}

  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return [all = signature.output.bytes(), bytes = signature.output.row_bytes(),
            count = signature.inputs[1].shape.size()](Operands at) {
      auto* table = at.output<std::byte>();
      if (table != at.input<std::byte>(0)) std::memcpy(table, at.input<void>(0), all);
      for (Index i = count - 1; i >= 0; --i)
        std::memcpy(table + at.input<std::int32_t>(1)[i] * bytes,
                    at.input<std::byte>(2) + i * bytes, bytes);
    };
  }
  Traits traits() const override { return {.never_throws = true, .may_overwrite_first = true}; }
  double cost(const Signature& signature) const override {
    return 0.1 * static_cast<double>(signature.inputs[2].shape.size());
  }
};

/// What a node holds in the rows that no index names: a number, a variable's own rows, or neither.
struct Elsewhere {
  std::optional<double> number{};
  Value variable{};

  [[nodiscard]] bool is_zero() const { return number == 0.0; }
};

double value_at(const FunctionKind& kind, const std::vector<Elsewhere>& arguments, DType dtype) {
  std::vector<Tensor> numbers{Tensor::zeros({}, dtype)};
  for (const Elsewhere& argument : arguments)
    numbers.push_back(Tensor::full({}, *argument.number, dtype));
  std::vector<void*> pointers;
  for (const Tensor& number : numbers) pointers.push_back(number.data());
  kind.function.loop(dtype)({}, pointers.data());
  return numbers[0].item();
}

Elsewhere call_elsewhere(const Value& call, const std::vector<Elsewhere>& in) {
  if (std::ranges::all_of(in, [](const Elsewhere& x) { return x.number.has_value(); }))
    return {value_at(*function_of(call), in, call.dtype())};
  if (is_op(call, kinds::multiply, kinds::keep, kinds::weigh) &&
      (in[0].is_zero() || in[1].is_zero()))
    return {0.0};
  if (is_op(call, kinds::divide, kinds::divide_by_reciprocal, kinds::finite_unless,
            kinds::sigmoid_slope, kinds::tanh_slope) &&
      in[0].is_zero())
    return {0.0};
  if (is_op(call, kinds::add, kinds::subtract) && in[1].is_zero()) return in[0];
  if (is_op(call, kinds::add) && in[0].is_zero()) return in[1];
  if (!is_op(call, kinds::where)) return {};
  if (in[0].number) return in[in[0].is_zero() ? 2 : 1];
  return in[1].number == in[2].number && in[1].variable.is(in[2].variable) ? in[1] : Elsewhere();
}

Value without_views(Value x) {
  while (x.op() != nullptr && x.op()->traits().view) x = x.input(0);
  return x;
}

/// The elementwise formula that ends in a table.
class TableFormula {
 public:
  explicit TableFormula(const Value& table) : shape_(table.shape()), elsewhere(read(table)) {}

  /// Whether so few rows are named that the formula should be made on those alone.
  [[nodiscard]] bool is_sparse() const {
    Index mentions = 0;
    for (const Value& list : lists) mentions += list.shape().size();
    return !lists.empty() && least_sparsity * mentions <= shape_[0];
  }

  /// All lists as one.
  const Value& indices() {
    if (!indices_.empty()) return indices_;
    Inputs flat = lists;
    for (Value& list : flat) list = reshape(list, {list.shape().elements()});
    indices_ = concatenate(flat);
    first_places_ = apply_op(FirstPlaces(), {indices_});
    return indices_;
  }

  /// A row of `x` for each of those indices. Only that of a row's first mention is right.
  Value rows_of(const Value& x) {
    if (!has_rows(x)) return x;
    if (!rows_.contains(x)) {
      Value rows = make_rows(x);
      rows_[x] = std::move(rows);
    }
    return rows_[x];
  }

  /// Those rows, with zeros after each first mention.
  Value distinct_rows_of(const Value& x) {
    const Value rows = rows_of(x);
    const Value is_first =
        call(kinds::equal, {first_places_, positions(x.graph(), indices_.shape()[0])});
    return keep(rows, along_rows(is_first, rows));
  }

 private:
  [[nodiscard]] bool has_rows(const Value& x) const {
    return x.rank() == shape_.rank() && x.shape()[0] == shape_[0];
  }
  static bool is_alias(const Value& x) { return x.op_as<AliasOp>() != nullptr; }
  static bool changes_rows(const Value& x) { return is_op(x, kinds::set_rows, kinds::scatter_add); }

  [[nodiscard]] auto find_list(const Value& list) const {
    return std::ranges::find_if(
        lists, [&](const Value& known) { return without_views(known).is(without_views(list)); });
  }

  Elsewhere read(const Value& x) {
    if (!has_rows(x)) return {constant_value(without_views(x))};
    if (x.node().is_variable()) return {.variable = x};
    if (const auto known = read_.find(x); known != read_.end()) return known->second;
    const bool lists_rows = changes_rows(x) || is_op(x, kinds::sum_by_index);
    if (read_.size() >= longest_formula ||
        !(lists_rows || is_alias(x) || function_of(x) != nullptr ||
          is_op(x, kinds::cast, kinds::broadcast_to)))
      return {};
    Elsewhere& result = read_[x];
    if (lists_rows) {
      const Value list = x.input(changes_rows(x) ? 1 : 0);
      if (find_list(list) == lists.end()) lists.push_back(list);
    }
    if (is_op(x, kinds::sum_by_index)) return result = {0.0};
    if (function_of(x) != nullptr) {
      std::vector<Elsewhere> arguments;
      for (const Value& input : x.inputs()) arguments.push_back(read(input));
      result = call_elsewhere(x, arguments);
    } else {
      result = read(x.input(0));
    }
    // A cast keeps only a zero for certain, and a broadcast only a number.
    if (is_op(x, kinds::cast) && !result.is_zero()) result = {};
    if (!result.variable.empty() && result.variable.type() != x.type()) result = {};
    return result;
  }

  /// Where the rows of one list go among those of all.
  Value places_of(const Value& list) {
    Index first = 0;
    for (auto earlier = lists.cbegin(); earlier != find_list(list); ++earlier)
      first += earlier->shape().size();
    return reshape(slice(first_places_, 0, first, first + list.shape().size()), list.shape());
  }

  Value make_rows(const Value& x) {
    const Index count = indices().shape()[0];
    if (!read_.contains(x)) return unchecked_gather(x, indices());
    Inputs inputs = x.inputs();
    if (is_op(x, kinds::sum_by_index)) return sum_by_index(places_of(inputs[0]), inputs[1], count);
    if (is_alias(x)) return rows_of(inputs[0]);
    if (is_op(x, kinds::broadcast_to))
      return broadcast_to(rows_of(inputs[0]), x.shape().with(0, count));
    if (changes_rows(x))
      return apply_op(x.node().op, {rows_of(inputs[0]), places_of(inputs[1]), inputs[2]});
    for (Value& input : inputs) input = rows_of(input);
    return apply_op(x.node().op, inputs);
  }

  Shape shape_;
  std::map<Value, Elsewhere, NodeOrder> read_;
  std::map<Value, Value, NodeOrder> rows_;
  Value indices_;
  Value first_places_;

 public:
  /// The indices of each lookup in it.
  Inputs lists;
  Elsewhere elsewhere;
};

/// Whether a table has the gradient of a lookup among its terms, behind views or in loops too.
bool has_a_lookup(const Value& table) {
  const auto is_alike = [&](const Value& x) {
    return x.shape().elements() == table.shape().elements();
  };
  std::set<Value, NodeOrder> seen;
  for (Inputs open{table}; !open.empty();) {
    const Value node = open.back();
    open.pop_back();
    if (node.op() == nullptr || !is_alike(node) || !seen.insert(node).second) continue;
    if (is_op(node, kinds::sum_by_index)) return true;
    const std::optional<std::size_t> part = part_number(node);
    if (const auto* loop = part ? node.input(0).op_as<LoopOp>() : nullptr)
      open.push_back(loop->body.outputs[*part]);
    if (node.op()->traits().elementwise || node.op()->traits().view)
      std::ranges::copy(node.inputs(), std::back_inserter(open));
  }
  return false;
}

bool is_large_table(const Type& type) {
  return type.shape.rank() > 0 && type.shape[0] >= least_sparsity &&
         type.shape.size() >= least_sparse_table;
}

}  // namespace

constinit const OpKind kinds::first_places = kind_of<FirstPlaces>("first_places");
constinit const OpKind kinds::set_rows = kind_of<SetRows>("set_rows");

bool may_update_sparsely(const Inputs& inputs, const Type& type) {
  return is_large_table(type) && std::ranges::any_of(inputs, [&](const Value& input) {
           const Value source = without_views(input);
           return source.type() == type && (source.node().is_variable() ||
                                            is_op(source, kinds::set_rows, kinds::scatter_add));
         });
}

Value update_sparsely(const Value& next) {
  TableFormula formula(next);
  if (formula.elsewhere.variable.empty() || !formula.is_sparse()) return {};
  return apply_op(SetRows(),
                  {formula.elsewhere.variable, formula.indices(), formula.rows_of(next)});
}

Value reduce_sparsely(Reduction reduction, const Value& table) {
  if (!is_large_table(table.type())) return {};
  TableFormula formula(table);
  if (!formula.elsewhere.is_zero() || !formula.is_sparse()) return {};
  const Value rows = formula.distinct_rows_of(table);
  if (reduction == Reduction::sum) return sum(rows);
  return reduction == Reduction::max ? maximum(max(rows), 0) : minimum(min(rows), 0);
}

Value looked_up_rows(const Value& gradient) {
  if (gradient.rank() == 0) return {};
  const TableFormula formula(gradient);
  Value mentions;
  for (const Value& list : formula.elsewhere.is_zero() ? formula.lists : Inputs()) {
    Shape shape = list.shape();
    for (int axis = 1; axis < gradient.rank(); ++axis) shape.push_back(1);
    const Value ones = broadcast_to(gradient.graph().constant(1, gradient.dtype()), shape);
    const Value own = sum_by_index(list, ones, gradient.shape()[0]);
    mentions = mentions.empty() ? own : mentions + own;
  }
  if (!mentions.empty() || !has_a_lookup(gradient)) return mentions;
  // The indices are out of reach, but a row that none names has a gradient of 0.
  return along_rows(sum_axes(cast_like(gradient != 0, gradient), 1, gradient.rank()), gradient);
}

}  // namespace weft
