#include <weft/graph/kernels/transposition.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

std::vector<int> natural_order(int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// An axis of the output, and the input's step along it.
struct Stride {
  Index count;
  Index step;
};

/// Copies a strided block to `to`, and returns where it ends.
template <class T>
T* copy_strided(const T* from, std::span<const Stride> strides, TransposeFunction transpose,
                T* to) {
  const auto [count, step] = strides.front();
  if (strides.size() == 2 && step == 1) {
    transpose({from, strides[1].count, count, strides[1].step, to, strides[1].count});
    return to + count * strides[1].count;
  }
  if (strides.size() > 1) {
    for (Index i = 0; i < count; ++i)
      to = copy_strided(from + i * step, strides.subspan(1), transpose, to);
    return to;
  }
  if (step == 1) return std::copy_n(from, count, to);
  for (Index i = 0; i < count; ++i) to[i] = from[i * step];
  return to + count;
}

struct Transpose final : BuiltinOp {
  explicit Transpose(const std::vector<Index>& axes)
      : BuiltinOp(kinds::transpose), order(axes.begin(), axes.end()) {}

  Type infer(const Inputs& inputs) const override {
    Shape shape;
    for (const int axis : order) shape.push_back(inputs[0].shape()[axis]);
    return {shape, inputs[0].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    std::vector<Stride> strides;
    for (int i = 0; i < std::ssize(order); ++i) {
      const Stride next{signature.output.shape[i],
                        signature.inputs[0].shape.axes(order[i] + 1).size()};
      if (i > 0 && strides.back().step == next.count * next.step) {
        strides.back() = {strides.back().count * next.count, next.step};
      } else {
        strides.push_back(next);
      }
    }
    const Index row_step = order[0] == 0 ? 0 : signature.inputs[0].shape.axes(order[0] + 1).size();
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [strides, row_step, transpose = transpose_function(dtype_of<T>)](Operands at) {
        copy_strided<T>(at.input<T>(0) + at.first_row * row_step, strides, transpose,
                        at.output<T>());
      };
    });
  }
  Value gradient(const Backward& at) const override {
    std::vector<int> inverse(order.size());
    for (int i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
    return transpose(at.adjoint, inverse);
  }
  std::optional<Attributes> attributes() const override { return Attributes{{"order", order}}; }
  Value vmap(const Mapping& at) const override {
    std::vector<int> axes{0};
    for (const int axis : order) axes.push_back(axis + 1);
    return transpose(at.inputs[0], axes);
  }
  Split split(const Signature& /*signature*/) const override {
    return order[0] == 0 ? Split::rows({0}) : Split::rows({});
  }
  double cost(const Signature& signature) const override { return 0.2 * signature.elements(); }
  Value simplify(const Site& site) const override {
    const Value& x = site.inputs[0];
    std::vector<int> moved = order;
    if (const auto* earlier = x.op_as<Transpose>()) {
      for (int& axis : moved) axis = earlier->order[axis];
      return transpose(x.input(0), moved);
    }
    std::erase_if(moved, [&](int axis) { return x.shape()[axis] == 1; });
    return std::is_sorted(moved.begin(), moved.end()) ? reshape(x, site.type.shape) : Value();
  }

  std::vector<int> order;
};

}  // namespace

constinit const OpKind kinds::transpose = kind_of<Transpose, std::vector<Index>>("transpose");

Value transpose(const Traced& x) {
  const CallSite site(x.place);
  const std::vector<int> order = natural_order(x.rank());
  return transpose(x, {order.rbegin(), order.rend()});
}

Value transpose(const Traced& x, const std::vector<int>& order) {
  const CallSite site(x.place);
  std::vector<int> axes = order;
  for (int& axis : axes) axis = resolve_axis("transpose", x, axis);
  const std::vector<int> natural = natural_order(x.rank());
  if (!std::is_permutation(axes.begin(), axes.end(), natural.begin(), natural.end())) {
    fail("transpose: the order must name each axis of {} once", x);
  }
  return axes == natural ? identity(x) : apply_op(Transpose({axes.begin(), axes.end()}), {x});
}

Value swap_axes(const Traced& x, Axis first, Axis second) {
  const CallSite site(x.place);
  std::vector<int> order = natural_order(x.rank());
  std::swap(order[resolve_axis("swap_axes", x, first)],
            order[resolve_axis("swap_axes", x, second)]);
  return transpose(x, order);
}

Value move_axis(const Value& x, int from, int to) {
  if (from == to) return x;
  std::vector<int> order = natural_order(x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(x, order);
}

Value before_matrix_transpose(Value x) {
  while (x.op_as<AliasOp>() != nullptr) x = x.input(0);
  const auto* op = x.op_as<Transpose>();
  if (op == nullptr) return {};
  std::vector<int> swapped = natural_order(x.rank());
  std::swap(swapped[x.rank() - 2], swapped[x.rank() - 1]);
  return op->order == swapped ? x.input(0) : Value();
}

}  // namespace weft
