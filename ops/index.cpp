#include <weft/graph/kernels/scatter.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/index.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

/// The only op here that can throw, so the others may run after variables have begun to change.
struct CheckIndices final : BuiltinOp {
  CheckIndices(std::string op, std::string source, Index limit)
      : BuiltinOp(kinds::check_indices),
        user(std::move(op)),
        label(std::move(source)),
        count(limit) {}

  std::string name() const override { return user + ".indices"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return [this, size = signature.output.shape.size()](Operands at) {
      for (Index i = 0; i < size; ++i) {
        const std::int32_t index = at.input<std::int32_t>(0)[i];
        if (index < 0 || index >= count) {
          fail("{}: index {} in {} is outside the range 0 to {}", user, index, label, count - 1);
        }
        at.output<std::int32_t>()[i] = index;
      }
    };
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"user", user}, {"label", label}, {"count", count}};
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  Traits traits() const override { return {.elementwise = true}; }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(count))
      fail("{}: {} picks among the rows, so it cannot be distributed", user, label);
    return at.local;
  }
  /// Indices that cannot be out of range need no check. That is decided no sooner, because until
  /// now `substitute` could have put others in their place.
  Value simplify(const Site& site) const override {
    const Value& indices = site.inputs[0];
    const auto* earlier = indices.op_as<CheckIndices>();
    const std::optional<Index> bound =
        earlier != nullptr ? earlier->count : positions_among(indices);
    return bound && *bound <= count ? indices : Value();
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return is_symbolic(count) ? std::make_shared<CheckIndices>(user, label, sizes.of(count))
                              : nullptr;
  }

  std::string user;
  std::string label;
  Index count;
};

ScatterLayout scatter_layout(const Type& table, const Type& indices) {
  return {table.shape[0], table.shape.axes(1).size(), indices.shape.size()};
}

/// For a `vmap` whose rows each have a table of `count`: the indices into all those tables in a
/// row.
Value among_all_tables(const Mapping& at, std::size_t input, Index count) {
  const Value indices = at.for_each_row(input);
  Graph graph = indices.graph();
  const Value starts = positions(graph, at.rows) * element_count(graph, {count}, DType::i32);
  return indices + along_rows(starts, indices);
}

/// The first two axes as one.
Value in_one_table(const Value& tables) {
  return reshape(tables, join({tables.shape().axes(0, 2).elements()}, tables.shape().axes(2)));
}

/// A rank cannot number the rows, and an i32 cannot number too many.
bool can_join_tables(const Mapping& at, Index count) {
  const Index all = Size(at.rows) * count;
  return is_symbolic(all) ? !at.node.graph().ranks()
                          : all <= std::numeric_limits<std::int32_t>::max();
}

/// `scatter_add` onto zeros: the sums of the rows that share an index.
struct SumByIndex final : BuiltinOp {
  explicit SumByIndex(Index groups) : BuiltinOp(kinds::sum_by_index), count(groups) {}

  std::optional<Attributes> attributes() const override { return Attributes{{"count", count}}; }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return is_symbolic(count) ? std::make_shared<SumByIndex>(sizes.of(count)) : nullptr;
  }
  Type infer(const Inputs& inputs) const override {
    return {join({count}, inputs[1].shape().axes(inputs[0].rank())), inputs[1].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const ScatterLayout layout = scatter_layout(signature.output, signature.inputs[0]);
    return [layout, bytes = signature.output.bytes(),
            add = scatter_function(signature.output.dtype)](Operands at) {
      std::fill_n(at.output<std::byte>(), bytes, std::byte{0});
      add(layout, at.input<void>(1), at.input<std::int32_t>(0), at.output<void>(), at.scratch);
    };
  }
  Index scratch_bytes(const Signature& signature) const override {
    return scatter_layout(signature.output, signature.inputs[0])
        .scratch_bytes(signature.output.dtype);
  }
  Value gradient(const Backward& at) const override {
    return unchecked_gather(at.adjoint, at.inputs[0]);
  }
  Value vmap(const Mapping& at) const override {
    if (!can_join_tables(at, count)) return {};
    const Value sums = apply_op(SumByIndex(Size(at.rows) * count),
                                {among_all_tables(at, 0, count), at.for_each_row(1)});
    return reshape(sums, join({at.rows}, at.node.shape()));
  }
  Value over_ranks(const OnRanks& at) const override {
    return at.inputs[0].shape().has_batch() ? at.combine(Combine::sum, at.local) : at.local;
  }
  Split split(const Signature& signature) const override {
    // Each tile clears and adds a whole table, which takes about as many rows to repay.
    const Index tile_rows = std::max<Index>(signature.output.shape[0] / 2, 256);
    const Shape& indices = signature.inputs[0].shape;
    if (indices.rank() == 0 || indices[0] < 4 * tile_rows) return {};
    return {Split::Kind::sum_of_rows, {0, 1}, tile_rows};
  }
  double cost(const Signature& signature) const override { return 0.2 * signature.elements(); }

  Index count;
};

struct Gather final : BuiltinOp {
  Gather() : BuiltinOp(kinds::gather) {}

  Type infer(const Inputs& inputs) const override {
    return {join(inputs[1].shape(), inputs[0].shape().axes(1)), inputs[0].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const Index rows = signature.inputs[1].shape.size();
    const Index width = signature.inputs[0].shape.axes(1).size();
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [=](Operands at) {
        const T* table = at.input<T>(0);
        const auto* indices = at.input<std::int32_t>(1);
        T* to = at.output<T>();
        if (width == 1) {
          for (Index i = 0; i < rows; ++i) to[i] = table[indices[i]];
        } else {
          for (Index i = 0; i < rows; ++i) to = std::copy_n(table + indices[i] * width, width, to);
        }
      };
    });
  }
  Value gradient(const Backward& at) const override {
    return apply_op(SumByIndex(at.inputs[0].shape()[0]), {at.inputs[1], at.adjoint});
  }
  Value vmap(const Mapping& at) const override {
    if (!at.is_mapped[0]) return unchecked_gather(at.inputs[0], at.inputs[1]);
    const Index count = at.inputs[0].shape()[1];
    if (!can_join_tables(at, count)) return {};
    return unchecked_gather(in_one_table(at.inputs[0]), among_all_tables(at, 1, count));
  }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(at.inputs[0].shape()[0]))
      fail("{} picks among the rows, so it cannot be distributed", at.local);
    return at.local;
  }
  Split split(const Signature& signature) const override {
    return signature.inputs[1].shape.rank() > 0 ? Split::rows({1}) : Split{};
  }
  double cost(const Signature& signature) const override {
    return 0.1 * static_cast<double>(signature.output.shape.size()) +
           static_cast<double>(signature.inputs[1].shape.size());
  }
};

struct ScatterAdd final : BuiltinOp {
  ScatterAdd() : BuiltinOp(kinds::scatter_add) {}

  Type infer(const Inputs& inputs) const override {
    require_float(inputs[0]);
    require_same_dtype(inputs[0], inputs[2]);
    return inputs[0].type();
  }
  Kernel kernel(const Signature& signature) const override {
    const ScatterLayout layout = scatter_layout(signature.output, signature.inputs[1]);
    return [layout, bytes = signature.output.bytes(),
            add = scatter_function(signature.output.dtype)](Operands at) {
      auto* sums = at.output<std::byte>();
      if (sums != at.input<std::byte>(0)) std::copy_n(at.input<std::byte>(0), bytes, sums);
      add(layout, at.input<void>(2), at.input<std::int32_t>(1), sums, at.scratch);
    };
  }
  Index scratch_bytes(const Signature& signature) const override {
    return scatter_layout(signature.output, signature.inputs[1])
        .scratch_bytes(signature.output.dtype);
  }
  Value gradient(const Backward& at) const override {
    return at.input == 0 ? at.adjoint : unchecked_gather(at.adjoint, at.inputs[1]);
  }
  Value vmap(const Mapping& at) const override {
    const Index count = at.node.shape()[0];
    if (!can_join_tables(at, count)) return {};
    const Value sums = apply_op(ScatterAdd(), {in_one_table(at.for_each_row(0)),
                                               among_all_tables(at, 1, count), at.for_each_row(2)});
    return reshape(sums, join({at.rows}, at.node.shape()));
  }
  Traits traits() const override { return {.never_throws = true, .may_overwrite_first = true}; }
  double cost(const Signature& signature) const override {
    return 0.2 * static_cast<double>(signature.inputs[2].shape.size());
  }
  Value over_ranks(const OnRanks& at) const override {
    if (!at.inputs[1].shape().has_batch()) return at.local;
    return at.inputs[0] + at.combine(Combine::sum, apply_op(SumByIndex(at.local.shape()[0]),
                                                            {at.inputs[1], at.inputs[2]}));
  }
  /// Many rows are summed apart from the table, so that threads can share them.
  Value regroup(const Inputs& inputs, const Type& type) const override {
    const SumByIndex sums(type.shape[0]);
    if (sums.split({{inputs[1].type(), inputs[2].type()}, type}).cut.empty()) return {};
    return inputs[0] + apply_op(sums, {inputs[1], inputs[2]});
  }
};

struct OneHot final : BuiltinOp {
  OneHot(Index classes, DType result) : BuiltinOp(kinds::one_hot), count(classes), dtype(result) {}

  std::optional<Attributes> attributes() const override {
    return Attributes{{"count", count}, {"dtype", dtype}};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return is_symbolic(count) ? std::make_shared<OneHot>(sizes.of(count), dtype) : nullptr;
  }
  Type infer(const Inputs& inputs) const override {
    return {join(inputs[0].shape(), {count}), dtype};
  }
  Kernel kernel(const Signature& signature) const override {
    const Index rows = signature.inputs[0].shape.size();
    const Index width = signature.output.shape[-1];
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [=](Operands at) {
        T* to = at.output<T>();
        std::fill_n(to, rows * width, T{0});
        for (Index i = 0; i < rows; ++i) to[i * width + at.input<std::int32_t>(0)[i]] = 1;
      };
    });
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  Split split(const Signature& signature) const override {
    return signature.inputs[0].shape.rank() > 0 ? Split::rows({0}) : Split{};
  }

  Index count;
  DType dtype;
};

struct Positions final : BuiltinOp {
  explicit Positions(Index size) : BuiltinOp(kinds::positions), count(size) {}

  std::optional<Attributes> attributes() const override { return Attributes{{"count", count}}; }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return is_symbolic(count) ? std::make_shared<Positions>(sizes.of(count)) : nullptr;
  }
  Type infer(const Inputs& /*inputs*/) const override { return {{count}, DType::i32}; }
  Kernel kernel(const Signature& signature) const override {
    const Index size = signature.output.shape[0];
    if (size > std::numeric_limits<std::int32_t>::max()) fail("i32 cannot count to {}", size);
    return [size](Operands at) {
      std::iota(at.output<std::int32_t>(), at.output<std::int32_t>() + size, 0);
    };
  }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(count)) fail("{} numbers the rows, so it cannot be distributed", at.local);
    return at.local;
  }

  Index count;
};

Value checked_rows(const char* user, const Value& table, const Value& indices) {
  table.graph().require_own(indices, user);
  return checked_indices(user, indices, table.shape()[resolve_axis(user, table, 0)]);
}

}  // namespace

constinit const OpKind kinds::check_indices =
    kind_of<CheckIndices, std::string, std::string, Index>("check_indices");
constinit const OpKind kinds::sum_by_index = kind_of<SumByIndex, Index>("sum_by_index");
constinit const OpKind kinds::gather = kind_of<Gather>("gather");
constinit const OpKind kinds::scatter_add = kind_of<ScatterAdd>("scatter_add");
constinit const OpKind kinds::one_hot = kind_of<OneHot, Index, DType>("one_hot");
constinit const OpKind kinds::positions = kind_of<Positions, Index>("positions");

Value positions(Graph graph, Index count) {
  constexpr Index most_in_a_constant = 4096;
  if (count > most_in_a_constant) return graph.apply(std::make_shared<Positions>(count), {});
  Tensor numbers = Tensor::uninitialized({{count}, DType::i32});
  std::iota(numbers.elements<std::int32_t>().begin(), numbers.elements<std::int32_t>().end(), 0);
  return graph.constant(numbers);
}

Value checked_indices(std::string user, const Value& indices, Index count) {
  if (indices.dtype() != DType::i32) {
    fail("{}: the indices {} hold {}; cast them to i32", user, indices, indices.dtype());
  }
  return apply_op(CheckIndices(std::move(user), indices.label(), count), {indices});
}

Value unchecked_gather(const Value& table, const Value& indices) {
  return apply_op(Gather(), {table, indices});
}

Value gather(const Traced& table, const Traced& indices) {
  const CallSite site(table.place);
  return unchecked_gather(table, checked_rows("gather", table, indices));
}

Value scatter_add(const Traced& table, const Traced& indices, const Traced& rows) {
  const CallSite site(table.place);
  const Value checked = checked_rows("scatter_add", table, indices);
  const Shape shape = join(indices.shape(), table.shape().axes(1));
  if (!broadcasts_to(rows.shape(), shape)) {
    fail("scatter_add: indices {} into {} need rows of shape {}, not {}", indices, table, shape,
         rows);
  }
  return apply_op(ScatterAdd(), {table, checked, broadcast_to(rows, shape)});
}

Value add_scatters(std::vector<Value> terms) {
  const auto sizes_of_indices = [](const Value& term) {
    return std::vector(term.input(0).shape().begin(), term.input(0).shape().end());
  };
  std::ranges::stable_sort(terms, {}, sizes_of_indices);
  Value total;
  for (auto first = terms.begin(), last = first; first != terms.end(); first = last) {
    Inputs indices;
    Inputs rows;
    for (; last != terms.end() && last->input(0).shape() == first->input(0).shape(); ++last) {
      indices.push_back(last->input(0));
      rows.push_back(last->input(1));
    }
    const int axis = indices[0].rank();
    const Value sums = indices.size() == 1 ? *first
                                           : apply_op(*first->op_as<SumByIndex>(),
                                                      {stack(indices, axis), stack(rows, axis)});
    total = total.empty() ? sums : total + sums;
  }
  return total;
}

Value identity_matrix(Graph graph, Index size, DType dtype, std::source_location place) {
  const CallSite site(place);
  return apply_op(OneHot(size, dtype), {positions(std::move(graph), size)});
}

Value one_hot(const Traced& indices, Index count) {
  const CallSite site(indices.place);
  return one_hot(indices, count, indices.graph().dtype());
}

Value one_hot(const Traced& indices, Index count, DType dtype) {
  const CallSite site(indices.place);
  return apply_op(OneHot(count, dtype), {checked_indices("one_hot", indices, count)});
}

}  // namespace weft
