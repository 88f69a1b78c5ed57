#pragma once

#include <weft/graph/op.hpp>

namespace weft {

/// The base of built-in ops. Unless they say otherwise they have no attributes, never throw, and
/// take a time in proportion to the memory that they touch.
struct BuiltinOp : Op {
  [[nodiscard]] std::optional<Attributes> attributes() const override { return Attributes{}; }
  [[nodiscard]] Traits traits() const override { return {.never_throws = true}; }
  [[nodiscard]] double cost(const Signature& signature) const override {
    return 0.05 * signature.elements();
  }
};

template <class T>
Attribute attribute(std::string name, T value) {
  return {std::move(name), static_cast<double>(value)};
}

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
/// The size of an axis that must not be `batch`.
Index fixed_size(std::string_view op, const Value& x, int axis);

// These are for `infer`, whose errors start with the op's name.
void require_float(const Value& x);
void require_same_dtype(const Value& a, const Value& b);

/// The number, if `x` is a constant with one element.
std::optional<double> constant_value(const Value& x);

}  // namespace weft
