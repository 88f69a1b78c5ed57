#include <weft/graph/kernels/order.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/product_of_others.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/sparse_rows.hpp>
#include <weft/ops/statistics.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <cstring>

namespace weft {
namespace {

/// A sum over more rows than this is taken block by block, so its terms need not all be stored.
constexpr Index many_rows = 1024;
/// Up to this many elements, `argmax` as two folds is faster than a call of its own kernel.
constexpr Index few_elements = 512;

const OpKind& kind_for(Reduction reduction) {
  switch (reduction) {
    case Reduction::sum: return kinds::sum;
    case Reduction::prod: return kinds::prod;
    case Reduction::max: return kinds::max;
    case Reduction::min: return kinds::min;
    case Reduction::argmax: return kinds::argmax;
    case Reduction::argmin: return kinds::argmin;
  }
  fail("the reduction {} is unknown", static_cast<int>(reduction));
}

/// Reduces the axes from `first` up to but not including `last`.
struct Reduce final : BuiltinOp, Expressible {
  Reduce(Reduction kind, int from, int to)
      : BuiltinOp(kind_for(kind)), reduction(kind), first(from), last(to) {}

  [[nodiscard]] bool locates() const {
    return reduction == Reduction::argmax || reduction == Reduction::argmin;
  }
  /// As ReduceLayout::interleaved.
  [[nodiscard]] bool is_interleaved(const Slabs& slabs) const {
    return reduction == Reduction::sum && first == 0 && slabs.count > longest_chain &&
           slabs.inner > 1 && slabs.inner <= most_narrow_columns;
  }
  /// A Value of the output's shape, with the reduced axes back in place at size 1.
  [[nodiscard]] Value aligned(const Value& reduced) const {
    Value result = reduced;
    for (int axis = first; axis < last && first > 0; ++axis) result = expand_dims(result, first);
    return result;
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
    // A tile of the output may come from some columns of all rows of the input.
    const Index inner = signature.output.shape.axes(first).size();
    const Index row_bytes =
        inner < slabs.inner ? Type{signature.output.shape, input.dtype}.row_bytes() : 0;
    if (slabs.count == 1 && !locates()) {
      return [row_bytes, bytes = signature.output.bytes()](Operands at) {
        std::memcpy(at.output<void>(), at.input<std::byte>(0) + at.first_row * row_bytes, bytes);
      };
    }
    const ReduceLayout layout{slabs.outer, slabs.count, inner, slabs.inner, is_interleaved(slabs)};
    const ReduceFunction function = reduce_function(layout, reduction, input.dtype);
    if (layout.interleaved) {
      return [=, bytes = signature.output.bytes()](Operands at) {
        alignas(double) std::array<std::byte, most_narrow_columns * sizeof(double)> all{};
        function(layout, at.input<void>(0), all.data());
        std::memcpy(at.output<void>(), all.data() + at.first_row * row_bytes, bytes);
      };
    }
    return [=](Operands at) {
      function(layout, at.input<std::byte>(0) + at.first_row * row_bytes, at.output<void>());
    };
  }

  bool can_express(const Signature& signature) const override {
    const Slabs slabs(signature.inputs[0].shape, first, last);
    if (locates()) return slabs.inner == 1 && slabs.outer * slabs.count <= few_elements;
    if (is_interleaved(slabs)) return true;
    return reduction != Reduction::prod && (slabs.inner == 1 || slabs.count <= longest_chain);
  }
  /// Along rows, generated code brings the lanes of many together at once.
  bool prefers_its_kernel(const Value& node) const override {
    return locates() || node.input(0).shape().axes(last).size() > 1;
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& signature) const override {
    const Type& type = signature.inputs[0];
    const Slabs slabs(type.shape, first, last);
    if (!locates()) return terms.fold({reduction, is_interleaved(slabs)}, inputs[0], first, last);
    // The least position whose element is the extreme, or is NaN.
    const auto apply = [&](const FunctionKind& kind, std::vector<TermId> arguments) {
      return terms.call(kind.function, std::move(arguments));
    };
    const TermId x = terms.reshape(inputs[0], {slabs.outer, slabs.count});
    const TermId best =
        terms.fold({reduction == Reduction::argmax ? Reduction::max : Reduction::min}, x, 1, 2);
    const TermId loses =
        apply(kinds::subtract, {apply(kinds::equal, {x, x}), apply(kinds::equal, {x, best})});
    const TermId places = apply(kinds::where, {loses, terms.number(few_elements, {{}, type.dtype}),
                                               terms.positions(slabs.count, type.dtype)});
    return terms.convert(terms.fold({Reduction::min}, places, 1, 2), DType::i32);
  }

  Value gradient(const Backward& at) const override {
    const Value& x = at.inputs[0];
    const Value adjoint = aligned(at.adjoint);
    if (reduction == Reduction::sum) return broadcast_to(adjoint, x.shape());
    if (reduction == Reduction::prod) return adjoint * product_of_others(x, first, last);
    const Value wins = cast_like(equal(x, aligned(at.output)), x);
    return keep(adjoint / aligned(sum_axes(wins, first, last)), wins);
  }
  std::vector<std::string> shown_arguments(std::vector<std::string> operands) const override {
    if (last > first)
      operands.push_back(last == first + 1 ? fmt::format("{}", first)
                                           : fmt::format("axes {} to {}", first, last - 1));
    return operands;
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"reduction", reduction}, {"first", first}, {"last", last}};
  }
  Split split(const Signature& signature) const override {
    if (first > 0) return Split::rows({0});
    const Shape& shape = signature.inputs[0].shape;
    // With columns left over, all the axes that are summed count as rows.
    const Index rows = shape.axes(0, last < shape.rank() ? last : std::min(last, 1)).size();
    if (reduction != Reduction::sum || rows <= many_rows)
      return {.kind = Split::Kind::rows, .preferred_rows = 64};
    // A block of wide rows is one chain for each column, so that a region can take it.
    const Index row_size = std::max<Index>(shape.axes(1).size(), 1);
    const Index most_rows =
        signature.output.shape.size() > most_narrow_columns ? longest_chain : 256;
    // A few long rows, such as images, still make enough blocks to deal out evenly.
    const Index share = rows > shape[0] ? shape[0] / 16 : most_rows;
    return {Split::Kind::sum_of_rows,
            {0},
            std::clamp<Index>(std::min(32'768 / row_size, share), 2, most_rows)};
  }
  Value vmap(const Mapping& at) const override {
    return apply_op(Reduce(reduction, first + 1, last + 1), at.inputs);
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
  Value regroup(const Inputs& inputs, const Type& type) const override {
    const bool is_of_all = type.shape.rank() == 0 && !locates() && reduction != Reduction::prod;
    return is_of_all ? reduce_sparsely(reduction, inputs[0]) : in_two_rounds(inputs[0], type);
  }
  /// A sum over rows and further axes, as over the pixels of images, first takes short runs within
  /// each row. Those can join the region that computes the terms, which are then never stored.
  [[nodiscard]] Value in_two_rounds(const Value& x, const Type& type) const {
    const Index columns = type.shape.size();
    if (reduction != Reduction::sum || first > 0 || last < 2 || columns <= most_narrow_columns ||
        x.shape().axes(0, last).size() <= many_rows)
      return {};
    const Index inner_rows = x.shape().axes(1, last).size();
    Index run = longest_chain;
    while (inner_rows % run != 0) --run;
    if (run < 4) return {};
    const Value runs = reshape(x, {x.shape()[0], inner_rows / run, run, columns});
    return reshape(sum_axes(sum_axes(runs, 2, 3), 0, 2), type.shape);
  }
  Value simplify(const Site& site) const override {
    const Value& x = site.inputs[0];
    const bool changes_nothing = !locates() && Slabs(x.shape(), first, last).count == 1;
    return changes_nothing ? reshape(x, site.type.shape) : Value();
  }

  Reduction reduction;
  int first;
  int last;
};

struct SumOverRanks final : BuiltinOp {
  SumOverRanks() : BuiltinOp(kinds::sum_over_ranks) {}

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
  const Value result = apply_op(op, {cast(x, DType::f64)});
  return op.locates() ? identity(result) : back_to_i32(op.name(), result);
}

Value reduce(Reduction reduction, const Traced& x) { return reduce(reduction, x, 0, x.rank()); }

Value reduce_axis(Reduction reduction, const Traced& x, Axis axis, bool keep_axis) {
  const CallSite site(x.place);
  const int position = resolve_axis(kind_for(reduction).name, x, axis);
  const Value result = reduce(reduction, x, position, position + 1);
  return keep_axis ? expand_dims(result, position) : result;
}

}  // namespace

constinit const OpKind kinds::sum = kind_of<Reduce, Reduction, int, int>("sum");
constinit const OpKind kinds::prod = kind_of<Reduce, Reduction, int, int>("prod");
constinit const OpKind kinds::max = kind_of<Reduce, Reduction, int, int>("max");
constinit const OpKind kinds::min = kind_of<Reduce, Reduction, int, int>("min");
constinit const OpKind kinds::argmax = kind_of<Reduce, Reduction, int, int>("argmax");
constinit const OpKind kinds::argmin = kind_of<Reduce, Reduction, int, int>("argmin");
constinit const OpKind kinds::sum_over_ranks = kind_of<SumOverRanks>("sum_over_ranks");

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

Value reduce_run(Reduction reduction, const Value& x, int first, int last) {
  return reduce(reduction, x, first, last);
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
  return axes.has_symbols() ? std::nullopt : std::optional(axes.size());
}

Value precise_sum(const Value& x) { return sum(cast(x, DType::f64)); }

}  // namespace weft
