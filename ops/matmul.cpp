#include <weft/graph/kernels/order.hpp>
#include <weft/graph/memory.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft {
namespace {

/// The three products that are closed under differentiation. Any axes in "..." act as one.
enum class Form : std::uint8_t {
  plain,         ///< [..., k] by [k, n] gives [..., n].
  transposed_b,  ///< [..., k] by [n, k] gives [..., n].
  transposed_a,  ///< [..., m] by [..., n] gives [m, n].
};

/// With fewer rows than this, it does not pay to transpose B.
constexpr Index few_rows = 4;
/// A product of up to this many multiply-adds of whole vectors joins a region. Its call would cost
/// about as much as its arithmetic.
constexpr Index most_vectors_in_a_region = 256;
/// One row's dots need not be unrolled, so they gain for as long as they stay in L1.
constexpr Index most_vectors_of_dots = 768;

const OpKind& kind_for(Summand summand) {
  if (summand == Summand::product) return kinds::matmul;
  return summand == Summand::squared_difference ? kinds::squared_distance
                                                : kinds::weighted_difference;
}

/// A weighted difference has a third input, X, in the shape of the result.
struct Product final : BuiltinOp, Expressible {
  Product(Form layout, int leading, Summand kind = Summand::product)
      : BuiltinOp(kind_for(kind)), form(layout), stacked(leading), summand(kind) {}

  [[nodiscard]] Value product(Form other, const Value& a, const Value& b) const {
    return apply_op(Product(other, stacked), {a, b});
  }
  /// Whether a region can take it, if it has this many rows.
  [[nodiscard]] bool is_small(const ProductLayout& sizes, Index rows,
                              const Signature& signature) const {
    const Index ways = ways_of(signature.output.dtype);
    const Index vectors = sizes.by_dots ? sizes.columns * divide_up(sizes.depth, ways)
                                        : sizes.depth * divide_up(sizes.columns, ways);
    const bool runs_along_memory = sizes.by_dots || (!sizes.b_transposed && sizes.columns > 1);
    return stacked == 0 && summand != Summand::weighted_difference && runs_along_memory &&
           sizes.depth <= max_panel_depth &&
           rows * vectors <=
               (sizes.by_dots && rows == 1 ? most_vectors_of_dots : most_vectors_in_a_region);
  }
  [[nodiscard]] ProductLayout layout(const Signature& signature) const {
    const Shape& a = signature.inputs[0].shape;
    const Shape& c = signature.output.shape;
    const Index a_rows = a.axes(stacked, a.rank() - 1).size();
    if (form == Form::transposed_a) return {c[-2], c[-1], a_rows, 1, a[-1], false};
    ProductLayout sizes{a_rows, c[-1], a[-1], a[-1], 1, form == Form::transposed_b};
    // The order of a sum must not depend on the tile.
    const bool is_tile = stacked == 0 && signature.whole_rows > 0;
    const Index all_rows = is_tile ? a_rows / a[0] * signature.whole_rows : a_rows;
    sizes.by_dots = summand != Summand::weighted_difference && sizes.depth > 1 &&
                    (sizes.columns == 1 || (sizes.b_transposed && all_rows < few_rows));
    if (all_rows < few_rows && sizes.depth >= 16 && !sizes.by_dots &&
        is_small(sizes, all_rows, signature))
      sizes.short_panel = divide_up(sizes.depth, 4);
    return sizes;
  }

  Type infer(const Inputs& inputs) const override {
    require_float(inputs[0]);
    require_same_dtype(inputs[0], inputs[1]);
    const Shape& a = inputs[0].shape();
    const Shape& b = inputs[1].shape();
    const Shape shape = form == Form::transposed_a ? join(a.axes(0, stacked), {a[-1], b[-1]})
                                                   : a.with(-1, b[form == Form::plain ? -1 : -2]);
    return {shape, inputs[0].dtype()};
  }

  Kernel kernel(const Signature& signature) const override {
    const ProductLayout sizes = layout(signature);
    const ProductFunction function = product_loop(sizes, summand, signature.output.dtype).function;
    const Index bytes = element_bytes(signature.output.dtype);
    if (stacked == 0) {
      // Pointer 3 is the third input. Without an X, the output at pointer 0 stands in for it.
      const std::size_t x = summand == Summand::weighted_difference ? 3 : 0;
      // A tile of the output may come from some columns of all of `a`.
      const bool cuts_columns = form == Form::transposed_a && sizes.rows < sizes.a_depth_step;
      return [=, shift = cuts_columns ? bytes : 0](Operands at) {
        function(sizes, {at.input<std::byte>(0) + at.first_row * shift, at.input<void>(1),
                         at.pointers[x], at.output<void>(), at.scratch});
      };
    }
    return [=, count = signature.output.shape.axes(0, stacked).size()](Operands at) {
      for (Index i = 0; i < count; ++i) {
        std::byte* c = at.output<std::byte>() + i * sizes.rows * sizes.columns * bytes;
        function(sizes, {at.input<std::byte>(0) + i * sizes.rows * sizes.depth * bytes,
                         at.input<std::byte>(1) + i * sizes.depth * sizes.columns * bytes, c, c,
                         at.scratch});
      }
    };
  }
  Index scratch_bytes(const Signature& signature) const override {
    return product_loop(layout(signature), summand, signature.output.dtype).scratch_bytes;
  }

  bool can_express(const Signature& signature) const override {
    const ProductLayout sizes = layout(signature);
    return is_small(sizes, sizes.rows, signature);
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& signature) const override {
    return terms.product({layout(signature), summand}, inputs[0], inputs[1]);
  }

  Value gradient(const Backward& at) const override {
    if (summand == Summand::weighted_difference) return difference_gradient(at);
    const Value a = at.input == 0 ? at.inputs[0] : without_ignored_rows(at);
    const Value& b = at.inputs[1];
    const Value& g = at.adjoint;
    using enum Form;
    if (summand == Summand::squared_difference) {
      // 2 sum_j g_ij (a_i - b_j), and its mirror. As two products, it would cancel away its digits.
      const Product differences(at.input == 0 ? plain : transposed_a, 0,
                                Summand::weighted_difference);
      return 2 * apply_op(differences, at.input == 0 ? Inputs{g, b, a} : Inputs{g, a, b});
    }
    switch (form) {
      case plain: return at.input == 0 ? product(transposed_b, g, b) : product(transposed_a, a, g);
      case transposed_b: return at.input == 0 ? product(plain, g, b) : product(transposed_a, g, a);
      default: return at.input == 0 ? product(transposed_b, b, g) : product(plain, a, g);
    }
  }

  /// The first input, with no NaN or infinity in the rows that the objective ignores.
  [[nodiscard]] Value without_ignored_rows(const Backward& at) const {
    const Value& a = at.inputs[0];
    if (at.live_rows.empty() || at.live_rows.rank() > independent_axes(at.output, 0)) return a;
    return finite_unless(a, along_rows(at.live_rows, a));
  }

  [[nodiscard]] Value difference_gradient(const Backward& at) const {
    const Value& weights = at.inputs[0];
    const Value& b = at.inputs[1];
    const Value& x = at.inputs[2];
    const Value& g = at.adjoint;
    const bool plain = form == Form::plain;
    if (at.input == 0) {  // sum_k g_k (x_k - b_k), for each pair of a row and a point.
      const auto by_row = [](const Value& v) { return expand_dims(v, -2); };
      const auto by_point = [&](Value v) {
        while (v.rank() <= weights.rank()) v = expand_dims(v, 0);
        return v;
      };
      return sum(
          plain ? by_row(g) * (by_row(x) - by_point(b)) : by_point(g) * (by_point(x) - by_row(b)),
          -1);
    }
    if (at.input == 1) return -product(plain ? Form::transposed_a : Form::plain, weights, g);
    return g * expand_dims(plain ? sum(weights, -1) : sum_axes(weights, 0, weights.rank() - 1), -1);
  }

  Value vmap(const Mapping& at) const override {
    const bool is_row_by_row = stacked == 0 && form != Form::transposed_a && !at.is_mapped[1];
    if (is_row_by_row) {
      Inputs inputs{at.for_each_row(0), at.inputs[1]};
      if (summand == Summand::weighted_difference) inputs.push_back(at.for_each_row(2));
      return apply_op(*this, inputs);
    }
    if (summand != Summand::product) return {};
    return reshape(products_of_rows(at), join({at.rows}, at.node.shape()));
  }

  /// The product for each row of a `vmap`, in any shape.
  [[nodiscard]] Value products_of_rows(const Mapping& at) const {
    // All the axes that act as one become one.
    const auto as_matrices = [&](std::size_t input) {
      const Shape& shape = at.inputs[input].shape();
      const int first = stacked + (at.is_mapped[input] ? 1 : 0);
      return reshape(
          at.inputs[input],
          join(shape.axes(0, first), {shape.axes(first, shape.rank() - 1).elements(), shape[-1]}));
    };
    const Value a = as_matrices(0);
    const Value b = as_matrices(1);
    const auto flipped = [](const Value& x, bool flips) {
      return flips ? swap_axes(x, -2, -1) : x;
    };
    const Value left = flipped(a, form == Form::transposed_a);
    const Value right = flipped(b, form == Form::transposed_b);
    const Index depth = left.shape()[-1];
    if (depth == 1)
      return (at.is_mapped[0] ? left : expand_dims(left, 0)) *
             (at.is_mapped[1] ? right : expand_dims(right, 0));
    if (stacked == 0 && !at.is_mapped[1]) return matmul(left, right);
    // A shared matrix is repeated, unless it is quicker to transpose the other and the results.
    const Shape sizes = Sizes::typical(256).of(Shape{left.shape()[-2], depth, right.shape()[-1]});
    const bool is_thin =
        sizes[2] == 1 || 4 * sizes[2] * (sizes[0] + sizes[1]) < sizes[0] * sizes[1];
    if (stacked == 0 && !at.is_mapped[0] && is_thin)
      return swap_axes(matmul(swap_axes(right, -2, -1), transpose(left)), -2, -1);
    const auto repeated = [&](const Value& x, std::size_t input) {
      return at.is_mapped[input] ? x : broadcast_to(x, join({at.rows}, x.shape()));
    };
    return apply_op(Product(form, stacked + 1), {repeated(a, 0), repeated(b, 1)});
  }

  int independent_axes(const Value& node, std::size_t input) const override {
    return form == Form::transposed_a || input == 1 ? stacked : node.rank() - 1;
  }

  std::vector<std::string> shown_arguments(std::vector<std::string> operands) const override {
    // A table of distances is between rows, so for it the usual form is the transposed one.
    const bool is_distance = summand == Summand::squared_difference;
    if (form == Form::transposed_a) operands[0] = "transpose(" + operands[0] + ")";
    if (form == (is_distance ? Form::plain : Form::transposed_b))
      operands[1] = "transpose(" + operands[1] + ")";
    return operands;
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"form", form}, {"stacked", stacked}, {"summand", summand}};
  }

  /// A result over very many rows is summed as they come, so that they need not be stored: if it is
  /// small, or if the rows would take more room than the totals of 64 chunks, in double.
  static bool is_summed_in_blocks(const ProductLayout& sizes) {
    const Index result = sizes.rows * sizes.columns;
    const bool saves_room = sizes.depth * (sizes.rows + sizes.columns) > 128 * result;
    return sizes.depth > 1024 && (result <= 32768 || saves_room);
  }

  Split split(const Signature& signature) const override {
    if (stacked > 0) return Split::rows({0, 1});
    const Shape& a = signature.inputs[0].shape;
    if (form != Form::transposed_a && a.rank() == 1) return {};
    // Every tile reads all of b, and the farther away that is, the more rows it takes to repay it.
    const Index rows = std::clamp<Index>(signature.inputs[1].bytes() / 8192, 32, 256);
    const bool has_x = summand == Summand::weighted_difference;
    using Cut = std::vector<std::size_t>;
    const Index inner_rows = std::max<Index>(a.axes(1, a.rank() - 1).size(), 1);
    if (form == Form::transposed_a) {
      if (!is_summed_in_blocks(layout(signature)))
        return {Split::Kind::rows, has_x ? Cut{2} : Cut{}, rows};
      return {Split::Kind::sum_of_rows, {0, 1}, std::max<Index>(256 / inner_rows, 1)};
    }
    return {Split::Kind::rows, has_x ? Cut{0, 2} : Cut{0}, std::max<Index>(rows / inner_rows, 1)};
  }

  double cost(const Signature& signature) const override {
    const ProductLayout sizes = layout(signature);
    const Index stacks = signature.output.shape.axes(0, stacked).size();
    // Narrow products leave lanes idle, and short ones wait for memory.
    const auto at_least = [](Index size, Index floor) {
      return static_cast<double>(std::max(size, floor));
    };
    return 0.015 * at_least(stacks, 0) * at_least(sizes.rows, 4) * at_least(sizes.columns, 16) *
           at_least(sizes.depth, 1);
  }

  Value over_ranks(const OnRanks& at) const override {
    const bool contracts_rows = at.inputs[0].shape().has_batch() && !at.local.shape().has_batch();
    return contracts_rows ? at.combine(Combine::sum, at.local) : at.local;
  }

  [[nodiscard]] Value with_b_transposed_first(const Inputs& inputs, const Type& type) const {
    const bool pays = form == Form::transposed_b && type.shape[-1] >= 8;
    return pays ? apply_op(Product(Form::plain, stacked, summand),
                           {inputs[0], swap_axes(inputs[1], -2, -1)})
                : Value();
  }

  /// A constant is transposed once, by folding, rather than in every run.
  [[nodiscard]] Value with_constant_transposed(const Inputs& inputs, const Type& type) const {
    const bool is_constant = inputs[1].node().kind == Node::Kind::constant;
    return is_constant ? with_b_transposed_first(inputs, type) : Value();
  }

  /// Reads a transposed matrix as it lies.
  Value regroup(const Inputs& inputs, const Type& type) const override {
    if (summand == Summand::weighted_difference) return {};
    const auto again = [&](Form other, const Inputs& operands) {
      const Product op(other, stacked, summand);
      const Value better = op.regroup(operands, type);
      return better.empty() ? apply_op(op, operands) : better;
    };
    const Value& a = inputs[0];
    const Value& b = inputs[1];
    if (const Value source = before_matrix_transpose(b);
        !source.empty() && form != Form::transposed_a)
      return again(form == Form::plain ? Form::transposed_b : Form::plain, {a, source});
    if (const Value source = before_matrix_transpose(a);
        !source.empty() && summand == Summand::product && form != Form::transposed_b &&
        a.rank() == stacked + 2)
      return again(form == Form::plain ? Form::transposed_a : Form::plain, {source, b});
    return with_constant_transposed(inputs, type);
  }

  Value simplify(const Site& site) const override {
    const Value& a = site.inputs[0];
    const Value& b = site.inputs[1];
    const ProductLayout sizes = layout({{a.type(), b.type()}, site.type});
    if (sizes.depth == 1 && stacked == 0 && summand == Summand::product) {
      return reshape(reshape(a, {sizes.rows, 1}) * reshape(b, {sizes.columns}), site.type.shape);
    }
    // Folding may have made a constant since `regroup`. Now the order of the sums must stay.
    return sizes.by_dots ? Value() : with_constant_transposed(site.inputs, site.type);
  }

  Form form;
  /// How many leading axes number separate products.
  int stacked;
  Summand summand;
};

}  // namespace

constinit const OpKind kinds::matmul = kind_of<Product, Form, int, Summand>("matmul");
constinit const OpKind kinds::squared_distance =
    kind_of<Product, Form, int, Summand>("squared_distance");
constinit const OpKind kinds::weighted_difference =
    kind_of<Product, Form, int, Summand>("weighted_difference");

Value with_weights_transposed_first(const Value& product, const std::vector<Value>& inputs) {
  return is_op(product, kinds::matmul)
             ? product.op_as<Product>()->with_b_transposed_first(inputs, product.type())
             : Value();
}

bool is_sum_of_outer_products(const Value& x) {
  const auto* op = x.op_as<Product>();
  return is_op(x, kinds::matmul) && op->form == Form::transposed_a && op->stacked == 0;
}

Value matmul(const Traced& a, const Traced& b) {
  const CallSite site(a.place);
  if (a.rank() == 0 || b.rank() == 0)
    fail("matmul: cannot multiply {} by {}; use * for a scalar", a, b);
  const Index inner = b.shape()[b.rank() == 1 ? 0 : -2];
  if (a.shape()[-1] != inner) {
    fail("matmul: cannot multiply {} by {}: the inner sizes {} and {} differ", a, b,
         detail::size_to_string(a.shape()[-1]), detail::size_to_string(inner));
  }
  if (b.rank() == 1) return squeeze(matmul(a, expand_dims(b, 1)), -1);
  if (b.rank() == 2) return apply_op(Product(Form::plain, 0), {a, b});
  if (a.rank() == 1) return squeeze(matmul(expand_dims(a, 0), b), -2);
  const Inputs stacks = with_equal_stacks("matmul", a, b);
  return apply_op(Product(Form::plain, stacks[0].rank() - 2), stacks);
}

Value squared_distance(const Traced& x, const Traced& w) {
  const CallSite site(x.place);
  if (x.rank() == 0 || w.rank() != 2 || x.shape()[-1] != w.shape()[1]) {
    fail("squared_distance: {} and {} must be rows of the same length", x, w);
  }
  return apply_op(Product(Form::transposed_b, 0, Summand::squared_difference), {x, w});
}

}  // namespace weft
