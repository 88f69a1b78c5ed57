#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/kernels/reduce.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/product_of_others.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

/// A sum over more rows than this is taken tile by tile, so its terms need not all be stored.
constexpr Index many_rows = 1024;

/// Reduces the axes from `first` up to but not including `last`.
struct Reduce final : BuiltinOp {
  Reduce(Reduction kind, int from, int to) : reduction(kind), first(from), last(to) {}

  [[nodiscard]] bool locates() const {
    return reduction == Reduction::argmax || reduction == Reduction::argmin;
  }
  /// Whether a tile of the output comes from some columns of all rows of the input.
  [[nodiscard]] bool cuts_columns(const Signature& signature) const {
    return first == 0 && !by_tiles && signature.output.shape.rank() > 0;
  }
  /// A Value of the output's shape, with the reduced axes back in place at size 1.
  [[nodiscard]] Value aligned(const Value& reduced) const {
    Value result = reduced;
    for (int axis = first; axis < last && first > 0; ++axis) result = expand_dims(result, first);
    return result;
  }

  std::string name() const override {
    switch (reduction) {
      case Reduction::sum: return "sum";
      case Reduction::prod: return "prod";
      case Reduction::max: return "max";
      case Reduction::min: return "min";
      case Reduction::argmax: return "argmax";
      case Reduction::argmin: return "argmin";
    }
    fail("the reduction {} is unknown", static_cast<int>(reduction));
  }
  Type infer(const Inputs& inputs) const override {
    const Shape& shape = inputs[0].shape();
    return {join(shape.axes(0, first), shape.axes(last)),
            locates() ? DType::i32 : inputs[0].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const Type& input = signature.inputs[0];
    const Slabs slabs(input.shape, first, last);
    if (locates() && (slabs.count == 0 || slabs.count > std::numeric_limits<std::int32_t>::max())) {
      fail("{}: cannot choose among {} elements", name(), slabs.count);
    }
    const Index inner = signature.output.shape.axes(first).size();
    const ReduceLayout layout{slabs.outer, slabs.count, inner, slabs.inner};
    const ReduceFunction function = reduce_function(layout, reduction, input.dtype);
    const Index row_bytes =
        cuts_columns(signature) ? Type{signature.output.shape, input.dtype}.row_bytes() : 0;
    return [=](Operands at) {
      function(layout, at.input<std::byte>(0) + at.first_row * row_bytes, at.output<void>());
    };
  }
  Value gradient(const Backward& at) const override {
    const Value& x = at.inputs[0];
    const Value adjoint = aligned(at.adjoint);
    if (reduction == Reduction::sum) return broadcast_to(adjoint, x.shape());
    if (reduction == Reduction::prod) return adjoint * product_of_others(x, first, last);
    const Value wins = cast_like(equal(x, aligned(at.output)), x);
    return keep(adjoint / aligned(sum_axes(wins, first, last)), wins);
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{attribute("first", first), attribute("last", last),
                      attribute("by_tiles", by_tiles)};
  }
  Split split(const Signature& /*signature*/) const override {
    if (first > 0) return Split::rows({0});
    if (by_tiles) return Split::sum_of_rows({0});
    return {.kind = Split::Kind::rows, .preferred_rows = 64};
  }
  int independent_axes(const Value& /*node*/, std::size_t /*input*/) const override {
    return first;
  }
  Value over_ranks(const OnRanks& at) const override {
    if (!at.inputs[0].shape().axes(first, last).has_batch() || reduction == Reduction::prod ||
        locates()) {
      return BuiltinOp::over_ranks(at);
    }
    if (reduction == Reduction::sum) return at.combine(Combine::sum, at.local);
    return at.combine(reduction == Reduction::max ? Combine::max : Combine::min, at.local);
  }
  Value simplify(const Site& site) const override {
    const Value& x = site.inputs[0];
    if (!locates() && Slabs(x.shape(), first, last).count == 1) return reshape(x, site.type.shape);
    const bool adds_rows = reduction == Reduction::sum && first == 0 && last > 0;
    if (by_tiles || !adds_rows || x.shape()[0] <= many_rows) return {};
    Reduce tiled = *this;
    tiled.by_tiles = true;
    return apply_op(tiled, site.inputs);
  }

  Reduction reduction;
  int first;
  int last;
  bool by_tiles = false;
};

struct SumOverRanks final : BuiltinOp {
  std::string name() const override { return "sum_over_ranks"; }
  Type infer(const Inputs& inputs) const override {
    if (inputs[0].shape().has_batch())
      fail("{} has rows, whose number differs among ranks; sum it over them", inputs[0]);
    return inputs[0].type();
  }
  Kernel kernel(const Signature& signature) const override { return copy_kernel(signature); }
  Value over_ranks(const OnRanks& at) const override {
    return at.combine(Combine::sum, at.inputs[0]);
  }
};

/// The kernels are for floats, and every i32 is exact in f64.
Value reduce(Reduction reduction, const Traced& x, int first, int last) {
  const CallSite site(x.place);
  const Reduce op(reduction, first, last);
  if (is_float(x.dtype())) return apply_op(op, {x});
  return cast(apply_op(op, {cast(x, DType::f64)}), DType::i32);
}

Value reduce(Reduction reduction, const Traced& x) { return reduce(reduction, x, 0, x.rank()); }

Value reduce_axis(Reduction reduction, const Traced& x, Axis axis, bool keep_axis) {
  const CallSite site(x.place);
  const int position = resolve_axis(Reduce(reduction, 0, 0).name(), x, axis);
  const Value result = reduce(reduction, x, position, position + 1);
  return keep_axis ? expand_dims(result, position) : result;
}

/// What `statistic` makes of `x`. An i32 goes through f64, which holds it exactly, and the result
/// has the graph's type.
template <class Statistic>
Value in_floats(const Value& x, const Statistic& statistic) {
  return is_float(x.dtype()) ? statistic(x)
                             : cast(statistic(cast(x, DType::f64)), x.graph().dtype());
}

/// The second pass takes off what rounding left of the mean (Chan, Golub and LeVeque 1983). It
/// would take off any constant, so the first has no part in the gradient.
template <class Mean>
Value less_its_mean(const Value& x, const Mean& mean_of) {
  const Value rough = x - stop_gradient(mean_of(x));
  return rough - mean_of(rough);
}

}  // namespace

Value sum(const Traced& x) { return reduce(Reduction::sum, x); }
Value prod(const Traced& x) { return reduce(Reduction::prod, x); }
Value max(const Traced& x) { return reduce(Reduction::max, x); }
Value min(const Traced& x) { return reduce(Reduction::min, x); }
Value argmax(const Traced& x) { return reduce(Reduction::argmax, x); }
Value argmin(const Traced& x) { return reduce(Reduction::argmin, x); }

Value sum(const Traced& x, Axis axis, bool keep_axis) {
  return reduce_axis(Reduction::sum, x, axis, keep_axis);
}
Value prod(const Traced& x, Axis axis, bool keep_axis) {
  return reduce_axis(Reduction::prod, x, axis, keep_axis);
}
Value max(const Traced& x, Axis axis, bool keep_axis) {
  return reduce_axis(Reduction::max, x, axis, keep_axis);
}
Value min(const Traced& x, Axis axis, bool keep_axis) {
  return reduce_axis(Reduction::min, x, axis, keep_axis);
}
Value argmax(const Traced& x, Axis axis, bool keep_axis) {
  return reduce_axis(Reduction::argmax, x, axis, keep_axis);
}
Value argmin(const Traced& x, Axis axis, bool keep_axis) {
  return reduce_axis(Reduction::argmin, x, axis, keep_axis);
}

Value sum_axes(const Value& x, int first, int last) {
  if (first < 0 || last < first || last > x.rank()) {
    fail("sum_axes: {} has no axes {} to {}", x, first, last);
  }
  return first == last ? identity(x) : reduce(Reduction::sum, x, first, last);
}

Value mean(const Traced& x) {
  const CallSite site(x.place);
  return in_floats(
      x, [](const Value& y) { return sum(y) / element_count(y.graph(), y.shape(), y.dtype()); });
}

Value mean(const Traced& x, Axis axis, bool keep_axis) {
  const CallSite site(x.place);
  const Index size = x.shape()[resolve_axis("mean", x, axis)];
  return in_floats(x, [&](const Value& y) {
    return sum(y, axis, keep_axis) / element_count(y.graph(), {size}, y.dtype());
  });
}

Value deviations(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  return in_floats(x, [&](const Value& y) {
    return less_its_mean(y, [&](const Value& z) { return mean(z, axis, true); });
  });
}

Value variance(const Traced& x) {
  const CallSite site(x.place);
  return in_floats(x, [](const Value& y) {
    return mean(square(less_its_mean(y, [](const Value& z) { return mean(z); })));
  });
}

Value variance(const Traced& x, Axis axis, bool keep_axis) {
  const CallSite site(x.place);
  return in_floats(
      x, [&](const Value& y) { return mean(square(deviations(y, axis)), axis, keep_axis); });
}

Value sum_over_ranks(const Traced& x) { return apply_op(SumOverRanks(), {x}, x.place); }

std::optional<Index> positions_among(const Value& indices) {
  const auto* op = indices.op_as<Reduce>();
  if (op == nullptr || !op->locates()) return std::nullopt;
  const Shape axes = indices.input(0).shape().axes(op->first, op->last);
  return axes.has_batch() ? std::nullopt : std::optional(axes.size());
}

Value precise_sum(const Value& x) { return sum(cast(x, DType::f64)); }

}  // namespace weft
