#include <weft/ops/along_axis.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

/// Each column's running total is a double.
struct RunningSum final : AlongAxis<> {
  RunningSum(int position, bool backwards)
      : AlongAxis(kinds::cumsum, position), reversed(backwards) {}

  template <class T>
  static void add_along(const T* from, Index count, Index step, T* to) {
    double total = -0.0;
    for (Index i = 0; i != count * step; i += step) to[i] = static_cast<T>(total += from[i]);
  }
  template <class T>
  static void add_down(const T* from, const Slabs& slabs, Index step, T* to, double* totals) {
    std::fill_n(totals, slabs.inner, -0.0);
    for (Index i = 0; i != slabs.count * step; i += step) {
      for (Index j = 0; j < slabs.inner; ++j) to[i + j] = static_cast<T>(totals[j] += from[i + j]);
    }
  }

  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    const Slabs slabs(signature.output.shape, axis);
    const Index origin = reversed ? (slabs.count - 1) * slabs.inner : 0;
    const Index step = reversed ? -slabs.inner : slabs.inner;
    return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [=](Operands at) {
        for (Index slab = 0; slab < slabs.outer; ++slab) {
          const Index first = slab * slabs.count * slabs.inner + origin;
          if (slabs.inner == 1) {
            add_along(at.input<T>(0) + first, slabs.count, step, at.output<T>() + first);
          } else {
            add_down(at.input<T>(0) + first, slabs, step, at.output<T>() + first,
                     reinterpret_cast<double*>(at.scratch));
          }
        }
      };
    });
  }
  Index scratch_bytes(const Signature& signature) const override {
    return Slabs(signature.output.shape, axis).inner * Index{sizeof(double)};
  }
  Value gradient(const Backward& at) const override {
    return apply_op(RunningSum(axis, !reversed), {at.adjoint});
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"axis", axis}, {"reversed", reversed}};
  }
  double cost(const Signature& signature) const override { return 0.3 * signature.elements(); }

  bool reversed;
};

}  // namespace

constinit const OpKind kinds::cumsum = kind_of<RunningSum, int, bool>("cumsum");

Value cumsum(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  const RunningSum op(resolve_axis("cumsum", x, axis), false);
  return is_float(x.dtype()) ? apply_op(op, {x})
                             : back_to_i32("cumsum", apply_op(op, {cast(x, DType::f64)}));
}

}  // namespace weft
