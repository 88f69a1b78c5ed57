// The rows are sorted by their index, and those of each matrix are one indirect product.

#include <weft/graph/kernels/indirect.hpp>
#include <weft/graph/kernels/scatter.hpp>
#include <weft/graph/memory.hpp>
#include <weft/ops/lookup.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

/// Rows of `depth` elements, which give rows of `columns` through one of `count` matrices.
struct Routing {
  Index rows;
  Index count;
  Index depth;
  Index columns;

  [[nodiscard]] Index scratch_bytes() const {
    return round_up(rows * Index{sizeof(Offsets)} + (count + 1 + rows) * 4, alignment);
  }
  /// For each row of a matrix: its place in a row that is multiplied, and in the matrix.
  [[nodiscard]] std::vector<Offsets> matrix_rows() const {
    std::vector<Offsets> table;
    for (Index k = 0; k < depth; ++k) table.push_back({k, k * columns});
    return table;
  }
  /// Calls `visit(matrix, the places of its rows before and after)` for some of the matrices.
  template <class Visit>
  void for_each_matrix(Operands at, Index first, Index last, const Visit& visit) const {
    auto* places = reinterpret_cast<Offsets*>(at.scratch);
    const RowGroups groups = group_rows(at.input<std::int32_t>(2), rows, count,
                                        reinterpret_cast<std::int32_t*>(places + rows));
    for (Index i = 0; i < rows; ++i)
      places[i] = {groups.order[i] * depth, groups.order[i] * columns};
    for (Index matrix = first; matrix < last; ++matrix)
      visit(matrix, std::span<const Offsets>(places + groups.starts[matrix],
                                             places + groups.starts[matrix + 1]));
  }
  [[nodiscard]] double cost() const {
    return 0.015 * static_cast<double>(rows) *
           static_cast<double>(depth * round_up(columns, 16) + 200);
  }
};

Value routed_product(const Value& x, const Value& matrices, const Value& indices);

/// For each of `count` indices, the sum of the outer products of the rows of two inputs that have
/// it.
struct OuterByIndex final : BuiltinOp {
  explicit OuterByIndex(Index matrices) : BuiltinOp(kinds::outer_by_index), count(matrices) {}

  [[nodiscard]] Routing routing(const Signature& signature) const {
    return {signature.inputs[2].shape.size(), count, signature.output.shape[1],
            signature.output.shape[2]};
  }

  Type infer(const Inputs& inputs) const override {
    return {{count, inputs[0].shape()[-1], inputs[1].shape()[-1]}, inputs[0].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const Routing sizes = routing(signature);
    return [sizes, type = signature.output, steps = sizes.matrix_rows(),
            multiply = indirect_function(signature.output.dtype)](Operands at) {
      const Index first = type.shape[0] < sizes.count ? at.first_row : 0;
      sizes.for_each_matrix(
          at, first, first + type.shape[0], [&](Index matrix, std::span<const Offsets> rows) {
            std::byte* sums = at.output<std::byte>() + (matrix - first) * type.row_bytes();
            LongProduct product(type.dtype, sums, sizes.depth * sizes.columns,
                                reinterpret_cast<double*>(at.scratch + sizes.scratch_bytes()));
            product.add(rows, [&](std::span<const Offsets> some, bool adds) {
              multiply(
                  {steps, some, sizes.columns, at.input<void>(0), at.input<void>(1), sums, adds});
            });
            product.finish();
          });
    };
  }
  Index scratch_bytes(const Signature& signature) const override {
    const Routing sizes = routing(signature);
    return sizes.scratch_bytes() + sizes.depth * sizes.columns * Index{sizeof(double)};
  }
  Value gradient(const Backward& at) const override {
    return routed_product(at.inputs[1 - at.input],
                          at.input == 0 ? swap_axes(at.adjoint, 1, 2) : at.adjoint, at.inputs[2]);
  }
  std::optional<Attributes> attributes() const override { return Attributes{{"count", count}}; }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return with_exact_attributes(*this, sizes);
  }
  Value vmap(const Mapping& at) const override {
    if (!can_join_tables(at, count)) return {};
    return reshape(
        apply_op(OuterByIndex(Size(at.rows) * count),
                 {at.for_each_row(0), at.for_each_row(1), among_all_tables(at, 2, count)}),
        join({at.rows}, at.node.shape()));
  }
  Value over_ranks(const OnRanks& at) const override {
    return at.inputs[2].shape().has_batch() ? at.combine(Combine::sum, at.local) : at.local;
  }
  int independent_axes(const Value& /*node*/, std::size_t /*input*/) const override { return 0; }
  Split split(const Signature& /*signature*/) const override {
    return {Split::Kind::rows, {}, divide_up(count, 16)};
  }
  double cost(const Signature& signature) const override { return routing(signature).cost(); }

  Index count;
};

struct GatherMatmul final : BuiltinOp {
  GatherMatmul() : BuiltinOp(kinds::gather_matmul) {}

  static Routing routing(const Signature& signature) {
    const Shape& matrices = signature.inputs[1].shape;
    return {signature.inputs[2].shape.size(), matrices[0], matrices[1], matrices[2]};
  }

  Type infer(const Inputs& inputs) const override {
    require_float(inputs[0]);
    require_same_dtype(inputs[0], inputs[1]);
    return {inputs[0].shape().with(-1, inputs[1].shape()[2]), inputs[0].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const Routing sizes = routing(signature);
    return [sizes, bytes = signature.inputs[1].row_bytes(), steps = sizes.matrix_rows(),
            multiply = indirect_function(signature.output.dtype)](Operands at) {
      sizes.for_each_matrix(at, 0, sizes.count, [&](Index matrix, std::span<const Offsets> rows) {
        multiply({rows, steps, sizes.columns, at.input<void>(0),
                  at.input<std::byte>(1) + matrix * bytes, at.output<void>()});
      });
    };
  }
  Index scratch_bytes(const Signature& signature) const override {
    return routing(signature).scratch_bytes();
  }
  Value gradient(const Backward& at) const override {
    const Value& x = at.inputs[0];
    if (at.input == 0)
      return routed_product(at.adjoint, swap_axes(at.inputs[1], 1, 2), at.inputs[2]);
    const bool ignores_rows = !at.live_rows.empty() && at.live_rows.rank() < x.rank();
    return apply_op(OuterByIndex(at.inputs[1].shape()[0]),
                    {ignores_rows ? finite_unless(x, along_rows(at.live_rows, x)) : x, at.adjoint,
                     at.inputs[2]});
  }
  Value vmap(const Mapping& at) const override {
    if (!at.is_mapped[1])
      return routed_product(at.for_each_row(0), at.inputs[1], at.for_each_row(2));
    const Index count = at.inputs[1].shape()[1];
    if (!can_join_tables(at, count)) return {};
    return routed_product(at.for_each_row(0), in_one_table(at.inputs[1]),
                          among_all_tables(at, 2, count));
  }
  int independent_axes(const Value& node, std::size_t input) const override {
    return input == 1 ? 0 : node.rank() - 1;
  }
  /// Each tile reads every matrix, which takes some rows for each to repay.
  Split split(const Signature& signature) const override {
    const Shape& indices = signature.inputs[2].shape;
    if (indices.rank() == 0) return {};
    return {Split::Kind::rows,
            {0, 2},
            divide_up(48 * std::max<Index>(routing(signature).count, 1),
                      std::max<Index>(indices.axes(1).size(), 1))};
  }
  double cost(const Signature& signature) const override { return routing(signature).cost(); }
};

Value routed_product(const Value& x, const Value& matrices, const Value& indices) {
  return apply_op(GatherMatmul(), {x, matrices, indices});
}

}  // namespace

constinit const OpKind kinds::gather_matmul = kind_of<GatherMatmul>("gather_matmul");
constinit const OpKind kinds::outer_by_index = kind_of<OuterByIndex, Index>("outer_by_index");

Value gather_matmul(const Traced& x, const Traced& matrices, const Traced& indices) {
  const CallSite site(x.place);
  if (x.rank() == 0 || matrices.rank() != 3 || x.shape()[-1] != matrices.shape()[1])
    fail("gather_matmul: {} and {} are not [..., k] and [count, k, n]", x, matrices);
  if (indices.shape() != x.shape().axes(0, x.rank() - 1))
    fail("gather_matmul: {} needs an index for each row, not {}; broadcast one of them", x,
         indices);
  return routed_product(x, matrices,
                        checked_indices("gather_matmul", indices, matrices.shape()[0]));
}

}  // namespace weft
