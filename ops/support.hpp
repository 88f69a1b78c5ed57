#pragma once

#include <weft/ops/builtin.hpp>

namespace weft {

/// A mask over leading axes, with axes of size 1 added so that it broadcasts with `x`.
Value along_rows(const Value& mask, const Value& x);

/// A tensor seen as [outer, count, inner], where `count` covers some adjacent axes.
struct Slabs {
  Slabs(const Shape& shape, int first_axis, int last_axis)
      : outer(shape.axes(0, first_axis).size()),
        count(shape.axes(first_axis, last_axis).size()),
        inner(shape.axes(last_axis).size()) {}
  Slabs(const Shape& shape, int axis) : Slabs(shape, axis, axis + 1) {}

  Index outer;
  Index count;
  Index inner;
};

/// The axis of `x` counted from the front. The error names `op` and `x`.
int resolve_axis(std::string_view op, const Value& x, Axis axis);
/// The size of an axis that must not be symbolic.
Index fixed_size(std::string_view op, const Value& x, int axis);

/// Two stacks of matrices, with the axes before their last two broadcast to one shape.
Inputs with_equal_stacks(std::string_view op, const Value& a, const Value& b);

// These are for `infer`, whose errors start with the op's name.
void require_float(const Value& x);
void require_same_dtype(const Value& a, const Value& b);

/// The number, if `x` is a constant with one element.
std::optional<double> constant_value(const Value& x);

}  // namespace weft
