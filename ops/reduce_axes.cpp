// Reductions over several axes, and norms. Both are made of the reductions in reduce.cpp.

#include <weft/ops/ops.hpp>
#include <weft/ops/statistics.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

/// Its first input, which is an extreme of the second and broadcasts with it.
struct ExtremeOf final : AliasOp {
  ExtremeOf() : AliasOp(kinds::extreme_of) {}

  Value gradient(const Backward& at) const override {
    if (at.input == 0) return {};
    const Value wins = cast_like(equal(at.inputs[1], at.output), at.output);
    return keep(at.adjoint / sum_to(wins, at.output.shape()), wins);
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
};

/// Some axes of a Value, counted from the front and in order.
class SomeAxes {
 public:
  SomeAxes(std::string_view op, const Value& x, const std::vector<int>& axes) : shape_(x.shape()) {
    for (const int axis : axes) axes_.push_back(resolve_axis(op, x, axis));
    std::ranges::sort(axes_);
    if (const auto twice = std::ranges::adjacent_find(axes_); twice != axes_.end())
      fail("{}: axis {} of {} is listed twice", op, *twice, x);
  }

  /// Applies `reduce(x, first, last)` to each run of neighbouring axes.
  [[nodiscard]] Value by_runs(Value x,
                              const std::function<Value(const Value&, int, int)>& reduce) const {
    for (auto axis = axes_.rbegin(); axis != axes_.rend();) {
      const int last = *axis + 1;
      int first = last;
      for (; axis != axes_.rend() && *axis == first - 1; ++axis) --first;
      x = reduce(x, first, last);
    }
    return x;
  }
  [[nodiscard]] Value by_runs(const Value& x, Reduction reduction) const {
    return by_runs(x, std::bind_front(reduce_run, reduction));
  }
  /// All ties share its gradient equally.
  [[nodiscard]] Value extreme(const Value& x, Reduction reduction) const {
    const Value best = shaped(by_runs(x, reduction), true);
    return is_float(x.dtype()) ? apply_op(ExtremeOf(), {best, x}) : best;
  }

  [[nodiscard]] Value mean_of(const Value& x) const {
    Shape sizes;
    for (const int axis : axes_) sizes.push_back(shape_[axis]);
    return by_runs(x, sum_axes) / element_count(x.graph(), sizes, x.dtype());
  }

  [[nodiscard]] Value shaped(const Value& reduced, bool keep_axes) const {
    Shape shape;
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      const bool is_reduced = std::ranges::binary_search(axes_, axis);
      if (keep_axes || !is_reduced) shape.push_back(is_reduced ? 1 : shape_[axis]);
    }
    return reshape(reduced, shape);
  }

 private:
  Shape shape_;
  std::vector<int> axes_;
};

Value logsumexp_of_run(Value x, int first, int last) {
  while (last > first) x = logsumexp(x, --last);
  return x;
}

/// The squares of an f32 fit in double. Those of a double are taken in units of the largest.
Value norm_over(const SomeAxes& axes, const Value& x) {
  const auto root_of_squares = [&](const Value& y) {
    const Value squares = axes.by_runs(square(y), sum_axes);
    return keep(sqrt(squares), squares);
  };
  if (x.dtype() != DType::f64) return cast_like(root_of_squares(cast(x, DType::f64)), x);
  const Value largest = stop_gradient(axes.by_runs(abs(x), Reduction::max));
  const Value unit = where(largest > 0 && isfinite(largest), largest, 1);
  return unit * root_of_squares(x / axes.shaped(unit, true));
}

}  // namespace

constinit const OpKind kinds::extreme_of = kind_of<ExtremeOf>("extreme_of");

Value detail::reduce_axes(Statistic statistic, const Traced& x, const std::vector<int>& list,
                          bool keep_axes) {
  const CallSite site(x.place);
  constexpr std::array names{"sum", "mean", "variance", "prod", "max", "min", "logsumexp", "norm"};
  const SomeAxes axes(names.at(static_cast<std::size_t>(statistic)), x, list);
  const auto mean_of = [&](const Value& y) { return axes.mean_of(y); };
  const auto variance_of = [&](const Value& y) {
    const Value rough = stop_gradient(axes.shaped(mean_of(y), true));
    return variance_about(y - rough, mean_of);
  };
  const Value reduced = [&] {
    switch (statistic) {
      case Statistic::sum: return axes.by_runs(x, sum_axes);
      case Statistic::mean: return in_floats(x, mean_of);
      case Statistic::variance: return in_floats(x, variance_of);
      case Statistic::prod: return axes.by_runs(x, Reduction::prod);
      case Statistic::max: return axes.extreme(x, Reduction::max);
      case Statistic::min: return axes.extreme(x, Reduction::min);
      case Statistic::logsumexp: return axes.by_runs(x, logsumexp_of_run);
      default: return in_floats(x, std::bind_front(norm_over, axes));
    }
  }();
  return axes.shaped(reduced, keep_axes);
}

Value norm(const Traced& x) {
  std::vector<int> all(x.rank());
  std::iota(all.begin(), all.end(), 0);
  return norm(x, all);
}

Value norm(const Traced& x, Axis axis, bool keep_axis) {
  return norm(x, std::vector{axis.number}, keep_axis);
}

}  // namespace weft
