// Gathering the rows of a table, and adding to them.

#include <weft/graph/kernels/scatter.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/index.hpp>
#include <weft/ops/lookup.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/sparse_rows.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft {
namespace {

ScatterLayout scatter_layout(const Type& table, const Type& indices) {
  return {table.shape[0], table.shape.axes(1).size(), indices.shape.size()};
}

/// The RowGroups of some indices into `count` rows, as one vector.
struct GroupByIndex final : BuiltinOp {
  explicit GroupByIndex(Index groups) : BuiltinOp(kinds::group_by_index), count(groups) {}

  std::optional<Attributes> attributes() const override { return Attributes{{"count", count}}; }
  Type infer(const Inputs& inputs) const override {
    return {{count + 1 + inputs[0].shape().size()}, DType::i32};
  }
  Kernel kernel(const Signature& signature) const override {
    return [groups = count, rows = signature.inputs[0].shape.size()](Operands at) {
      group_rows(at.input<std::int32_t>(0), rows, groups, at.output<std::int32_t>());
    };
  }
  double cost(const Signature& signature) const override { return 0.7 * signature.elements(); }

  Index count;
};

/// A SumByIndex that is cut by destination. Its inputs are the groups and the rows; or the groups,
/// a table and the indices that would gather those rows from it.
struct SumOfGroups final : BuiltinOp {
  explicit SumOfGroups(const Shape& table) : BuiltinOp(kinds::sum_of_groups), shape(table) {}

  std::optional<Attributes> attributes() const override { return Attributes{{"shape", shape}}; }
  Type infer(const Inputs& inputs) const override { return {shape, inputs[1].dtype()}; }
  Kernel kernel(const Signature& signature) const override {
    return [layout = ScatterLayout{signature.output.shape[0], shape.axes(1).size()},
            count = shape[0], gathers = signature.inputs.size() > 2,
            sum = row_loops(signature.output.dtype).sum_groups](Operands at) {
      const auto* starts = at.input<std::int32_t>(0);
      sum(layout, at.input<void>(1),
          {starts + at.first_row, starts + count + 1,
           gathers ? at.input<std::int32_t>(2) : nullptr},
          at.output<void>(), reinterpret_cast<double*>(at.scratch));
    };
  }
  Index scratch_bytes(const Signature& /*signature*/) const override {
    return shape.axes(1).size() * Index{sizeof(double)};
  }
  Split split(const Signature& /*signature*/) const override { return Split::rows({}); }
  double cost(const Signature& signature) const override {
    return static_cast<double>(signature.inputs[0].shape.size()) *
           (1 + 0.05 * static_cast<double>(shape.axes(1).size()));
  }

  Shape shape;
};

/// Whether it pays to sort the rows by their destination, and then write each of those once.
bool goes_by_destination(const ScatterLayout& layout) {
  return layout.width >= 8 && layout.table_rows > 512 &&
         layout.rows < std::numeric_limits<std::int32_t>::max() &&
         (layout.rows >= 1024 || layout.table_rows * layout.width >= 65'536);
}

/// `scatter_add` onto zeros: the sums of the rows that share an index.
struct SumByIndex final : BuiltinOp {
  explicit SumByIndex(Index groups) : BuiltinOp(kinds::sum_by_index), count(groups) {}

  std::optional<Attributes> attributes() const override { return Attributes{{"count", count}}; }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return with_exact_attributes(*this, sizes);
  }
  Type infer(const Inputs& inputs) const override {
    return {join({count}, inputs[1].shape().axes(inputs[0].rank())), inputs[1].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const ScatterLayout layout = scatter_layout(signature.output, signature.inputs[0]);
    return [layout, bytes = signature.output.bytes(),
            add = row_loops(signature.output.dtype).add](Operands at) {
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
    if (indices.rank() == 0 || indices[0] < 4 * tile_rows ||
        goes_by_destination(scatter_layout(signature.output, signature.inputs[0])))
      return {};
    return {Split::Kind::sum_of_rows, {0, 1}, tile_rows};
  }
  Value simplify(const Site& site) const override {
    const Value& indices = site.inputs[0];
    const Value& rows = site.inputs[1];
    if (!goes_by_destination(scatter_layout(site.type, indices.type()))) return {};
    const Value groups = apply_op(GroupByIndex(count), {indices});
    const bool is_gathered = is_op(rows, kinds::gather) && rows.input(1).shape() == indices.shape();
    return apply_op(SumOfGroups(site.type.shape), is_gathered
                                                      ? Inputs{groups, rows.input(0), rows.input(1)}
                                                      : Inputs{groups, rows});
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
    return [layout = scatter_layout(signature.inputs[0], signature.inputs[1]),
            gather = row_loops(signature.output.dtype).gather](Operands at) {
      gather(layout, at.input<void>(0), at.input<std::int32_t>(1), at.output<void>());
    };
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
            add = row_loops(signature.output.dtype).add](Operands at) {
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
  /// Many rows are summed apart from the table, so that threads can share them. A variable that
  /// takes several scatters is not copied between them.
  Value regroup(const Inputs& inputs, const Type& type) const override {
    if (!inputs[0].node().is_variable() && may_update_sparsely({inputs[0]}, type)) {
      if (Value rows_set = update_sparsely(apply_op(*this, inputs)); !rows_set.empty())
        return rows_set;
    }
    const SumByIndex sums(type.shape[0]);
    const ScatterLayout layout = scatter_layout(type, inputs[1].type());
    const bool is_sorted = goes_by_destination(layout) && layout.rows >= layout.table_rows;
    if (!is_sorted && sums.split({{inputs[1].type(), inputs[2].type()}, type}).cut.empty())
      return {};
    return inputs[0] + apply_op(sums, {inputs[1], inputs[2]});
  }
};

Value checked_rows(const char* user, const Value& table, const Value& indices) {
  table.graph().require_own(indices, user);
  return checked_indices(user, indices, table.shape()[resolve_axis(user, table, 0)]);
}

}  // namespace

constinit const OpKind kinds::sum_by_index = kind_of<SumByIndex, Index>("sum_by_index");
constinit const OpKind kinds::gather = kind_of<Gather>("gather");
constinit const OpKind kinds::scatter_add = kind_of<ScatterAdd>("scatter_add");
constinit const OpKind kinds::group_by_index = kind_of<GroupByIndex, Index>("group_by_index");
constinit const OpKind kinds::sum_of_groups = kind_of<SumOfGroups, Shape>("sum_of_groups");

Value among_all_tables(const Mapping& at, std::size_t input, Index count) {
  const Value indices = at.for_each_row(input);
  Graph graph = indices.graph();
  const Value starts = positions(graph, at.rows) * element_count(graph, {count}, DType::i32);
  return indices + along_rows(starts, indices);
}

Value in_one_table(const Value& tables) {
  return reshape(tables, join({tables.shape().axes(0, 2).elements()}, tables.shape().axes(2)));
}

bool can_join_tables(const Mapping& at, Index count) {
  const Index all = Size(at.rows) * count;
  return is_symbolic(all) ? !at.node.graph().ranks()
                          : all <= std::numeric_limits<std::int32_t>::max();
}

Value sum_by_index(const Value& indices, const Value& rows, Index count) {
  return apply_op(SumByIndex(count), {indices, rows});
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

}  // namespace weft
