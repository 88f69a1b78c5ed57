#pragma once

#include <weft/graph/node.hpp>

namespace weft {

/// The base of built-in ops. Unless they say otherwise they have no attributes, never throw, take
/// a time in proportion to the memory that they touch, and do not mix the rows of a batch.
struct BuiltinOp : Op {
  [[nodiscard]] std::optional<Attributes> attributes() const override { return Attributes{}; }
  [[nodiscard]] bool attributes_are_complete() const override { return true; }
  [[nodiscard]] Traits traits() const override { return {.never_throws = true}; }
  [[nodiscard]] double cost(const Signature& signature) const override {
    return 0.05 * signature.elements();
  }
  [[nodiscard]] Value over_ranks(const OnRanks& at) const override {
    return at.local.shape().has_batch() && !traits().view ? at.local : Op::over_ranks(at);
  }
};

/// The base of ops whose result is their first input, and which only mean something to a transform.
struct AliasOp : BuiltinOp {
  [[nodiscard]] Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  [[nodiscard]] Kernel kernel(const Signature& signature) const override {
    return copy_kernel(signature);
  }
  [[nodiscard]] Value gradient(const Backward& at) const override { return at.adjoint; }
  [[nodiscard]] Traits traits() const override { return {.view = true, .never_throws = true}; }
};

/// Whether `x` is the result of the built-in op of this name.
bool is_op(const Value& x, std::string_view name);

/// A mask over leading axes, with axes of size 1 added so that it broadcasts with `x`.
Value along_rows(const Value& mask, const Value& x);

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
