#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/product_of_others.hpp>
#include <weft/ops/support.hpp>

namespace weft {
namespace {

/// y[0] = start and y[i + 1] = a[i] y[i] + b[i], or the same from the other end. Its adjoint obeys
/// the same recurrence backwards.
struct Recurrence final : BuiltinOp {
  Recurrence(int from, int to, bool backwards, double initial)
      : BuiltinOp(kinds::recurrence), first(from), last(to), reversed(backwards), start(initial) {}

  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    const Slabs slabs(signature.output.shape, first, last);
    const Index origin = reversed ? (slabs.count - 1) * slabs.inner : 0;
    const Index step = reversed ? -slabs.inner : slabs.inner;
    return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [=, initial = static_cast<T>(start)](Operands at) {
        for (Index line = 0; line < slabs.outer * slabs.inner; ++line) {
          Index i = line / slabs.inner * slabs.count * slabs.inner + line % slabs.inner + origin;
          T y = initial;
          for (Index turn = 0; turn < slabs.count; ++turn, i += step) {
            at.output<T>()[i] = y;
            y = at.input<T>(0)[i] * y + at.input<T>(1)[i];
          }
        }
      };
    });
  }
  Value gradient(const Backward& at) const override {
    const Value later = apply_op(Recurrence(first, last, !reversed, 0), {at.inputs[0], at.adjoint});
    return at.input == 0 ? later * at.output : later;
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"first", first}, {"last", last}, {"reversed", reversed}, {"start", start}};
  }
  Value vmap(const Mapping& at) const override {
    return apply_op(Recurrence(first + 1, last + 1, reversed, start),
                    {at.for_each_row(0), at.for_each_row(1)});
  }
  Split split(const Signature& /*signature*/) const override {
    return first > 0 ? Split::rows({0, 1}) : Split{};
  }
  Value over_ranks(const OnRanks& at) const override {
    if (at.local.shape().axes(first, last).has_batch())
      fail("{} runs along the rows, so it cannot be distributed", at.local);
    return at.local;
  }
  double cost(const Signature& signature) const override { return signature.elements(); }

  int first;
  int last;
  bool reversed;
  double start;
};

}  // namespace

constinit const OpKind kinds::recurrence =
    kind_of<Recurrence, int, int, bool, double>("recurrence");

Value product_of_others(const Value& x, int first, int last) {
  const Inputs inputs{x, zeros_like(x)};
  return apply_op(Recurrence(first, last, false, 1), inputs) *
         apply_op(Recurrence(first, last, true, 1), inputs);
}

}  // namespace weft
