#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/kernels/product.hpp>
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

/// A weighted difference has a third input, X, in the shape of the result.
struct Product final : BuiltinOp {
  Product(Form layout, int leading, Term kind = Term::product)
      : form(layout), stacked(leading), term(kind) {}

  [[nodiscard]] Value product(Form other, const Value& a, const Value& b) const {
    return apply_op(Product(other, stacked), {a, b});
  }
  /// Whether a tile of the output comes from some columns of `a`.
  [[nodiscard]] bool cuts_columns() const {
    return form == Form::transposed_a && stacked == 0 && !by_tiles;
  }
  [[nodiscard]] ProductLayout layout(const Signature& signature) const {
    const Shape& a = signature.inputs[0].shape;
    const Shape& c = signature.output.shape;
    const Index a_rows = a.axes(stacked, a.rank() - 1).size();
    if (form == Form::transposed_a) return {c[-2], c[-1], a_rows, 1, a[-1], false};
    return {a_rows, c[-1], a[-1], a[-1], 1, form == Form::transposed_b};
  }

  std::string name() const override {
    switch (term) {
      case Term::product: return "matmul";
      case Term::squared_difference: return "squared_distance";
      case Term::weighted_difference: return "weighted_difference";
    }
    fail("the term {} is unknown", static_cast<int>(term));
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
    const ProductFunction function = product_loop(sizes, term, signature.output.dtype).function;
    const Index bytes = element_bytes(signature.output.dtype);
    if (stacked == 0) {
      // Pointer 3 is the third input. Without an X, the output at pointer 0 stands in for it.
      const std::size_t x = term == Term::weighted_difference ? 3 : 0;
      return [=, shift = cuts_columns() ? bytes : 0](Operands at) {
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
    return product_loop(layout(signature), term, signature.output.dtype).scratch_bytes;
  }

  Value gradient(const Backward& at) const override {
    if (term == Term::weighted_difference) return difference_gradient(at);
    const Value a = at.input == 0 ? at.inputs[0] : without_ignored_rows(at);
    const Value& b = at.inputs[1];
    const Value& g = at.adjoint;
    using enum Form;
    if (term == Term::squared_difference) {
      // 2 sum_j g_ij (a_i - b_j), and its mirror. As two products, it would cancel away its digits.
      const Product differences(at.input == 0 ? plain : transposed_a, 0, Term::weighted_difference);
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

  int independent_axes(const Value& node, std::size_t input) const override {
    return form == Form::transposed_a || input == 1 ? stacked : node.rank() - 1;
  }

  std::optional<Attributes> attributes() const override {
    return Attributes{attribute("form", form), attribute("stacked", stacked),
                      attribute("by_tiles", by_tiles)};
  }

  Split split(const Signature& signature) const override {
    if (stacked > 0) return Split::rows({0, 1});
    const Shape& a = signature.inputs[0].shape;
    if (form != Form::transposed_a && a.rank() == 1) return {};
    // Every tile reads all of b, and the farther away that is, the more rows it takes to repay it.
    const Index rows = std::clamp<Index>(signature.inputs[1].bytes() / 8192, 32, 256);
    const bool has_x = term == Term::weighted_difference;
    using Cut = std::vector<std::size_t>;
    if (cuts_columns()) return {Split::Kind::rows, has_x ? Cut{2} : Cut{}, rows};
    const Index inner_rows = std::max<Index>(a.axes(1, a.rank() - 1).size(), 1);
    if (by_tiles) return {Split::Kind::sum_of_rows, {0, 1}, std::max<Index>(256 / inner_rows, 1)};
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

  Value simplify(const Site& site) const override {
    const Value& a = site.inputs[0];
    const Value& b = site.inputs[1];
    const ProductLayout sizes = layout({{a.type(), b.type()}, site.type});
    if (sizes.depth == 1 && stacked == 0 && term == Term::product) {
      return reshape(reshape(a, {sizes.rows, 1}) * reshape(b, {sizes.columns}), site.type.shape);
    }
    if (const Value source = before_matrix_transpose(b);
        !source.empty() && form != Form::transposed_a && term != Term::weighted_difference) {
      return apply_op(
          Product(form == Form::plain ? Form::transposed_b : Form::plain, stacked, term),
          {a, source});
    }
    if (const Value source = before_matrix_transpose(a); !source.empty() && term == Term::product &&
                                                         form != Form::transposed_b &&
                                                         a.rank() == stacked + 2) {
      return product(form == Form::plain ? Form::transposed_a : Form::plain, source, b);
    }
    // A constant is transposed once, by folding, rather than in every run.
    if (form == Form::transposed_b && b.node().kind == Node::Kind::constant && sizes.columns >= 8) {
      return apply_op(Product(Form::plain, stacked, term), {a, swap_axes(b, -2, -1)});
    }
    // A result over very many rows is summed tile by tile, so that they need not be stored: if it
    // is small, or if the rows would take more room than the partial sums of 64 tasks, in double.
    const Index result = sizes.rows * sizes.columns;
    const bool saves_room = sizes.depth * (sizes.rows + sizes.columns) > 128 * result;
    if (cuts_columns() && sizes.depth > 1024 && (result <= 32768 || saves_room)) {
      Product tiled = *this;
      tiled.by_tiles = true;
      return apply_op(tiled, site.inputs);
    }
    return {};
  }

  Form form;
  /// How many leading axes number separate products.
  int stacked;
  Term term;
  bool by_tiles = false;
};

/// For stacks of matrices: the shape that the axes before the last two broadcast to.
Shape stack_shape(const Value& a, const Value& b) {
  Shape shape;
  for (int axis = -std::max(a.rank(), b.rank()); axis < -2; ++axis) {
    const Index left = -axis <= a.rank() ? a.shape()[axis] : 1;
    const Index right = -axis <= b.rank() ? b.shape()[axis] : 1;
    if (left != right && left != 1 && right != 1) {
      fail("matmul: cannot multiply {} by {}: the axes before the last two do not broadcast", a, b);
    }
    shape.push_back(left == 1 ? right : left);
  }
  return shape;
}

}  // namespace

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
  const Shape stack = stack_shape(a, b);
  const auto stretched = [&](const Value& x) {
    return broadcast_to(x, join(stack, x.shape().axes(x.rank() - 2)));
  };
  return apply_op(Product(Form::plain, stack.rank()), {stretched(a), stretched(b)});
}

Value squared_distance(const Traced& x, const Traced& w) {
  const CallSite site(x.place);
  if (x.rank() == 0 || w.rank() != 2 || x.shape()[-1] != w.shape()[1]) {
    fail("squared_distance: {} and {} must be rows of the same length", x, w);
  }
  return apply_op(Product(Form::transposed_b, 0, Term::squared_difference), {x, w});
}

}  // namespace weft
