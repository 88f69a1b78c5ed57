#include <weft/ops/broadcast.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/support.hpp>

namespace weft {

Value along_rows(const Value& mask, const Value& x) {
  Shape shape = mask.shape();
  while (shape.rank() < x.rank()) shape.push_back(1);
  return reshape(mask, shape);
}

int resolve_axis(std::string_view op, const Value& x, Axis axis) {
  if (axis.number < -x.rank() || axis.number >= x.rank()) {
    fail("{}: {} has no axis {}", op, x, axis.number);
  }
  return x.shape().resolve(axis);
}

Index fixed_size(std::string_view op, const Value& x, int axis) {
  if (is_symbolic(x.shape()[axis])) {
    fail("{}: axis {} of {} is {}, whose size is not fixed; choose another axis", op, axis, x,
         x.shape()[axis] == batch ? "the batch" : "symbolic");
  }
  return x.shape()[axis];
}

Inputs with_equal_stacks(std::string_view op, const Value& a, const Value& b) {
  Shape stack;
  for (int axis = -std::max(a.rank(), b.rank()); axis < -2; ++axis) {
    const Index left = -axis <= a.rank() ? a.shape()[axis] : 1;
    const Index right = -axis <= b.rank() ? b.shape()[axis] : 1;
    if (left != right && left != 1 && right != 1)
      fail("{}: in {} and {}, the axes before the last two do not broadcast", op, a, b);
    stack.push_back(left == 1 ? right : left);
  }
  const auto stretched = [&](const Value& x) {
    return broadcast_to(x, join(stack, x.shape().axes(x.rank() - 2)));
  };
  return {stretched(a), stretched(b)};
}

void require_float(const Value& x) {
  if (is_float(x.dtype())) return;
  // An activation does not know where it was called, but its operand knows where it was made.
  const CallSite site(CallSite::current().line() == 0 ? x.node().place : CallSite::current());
  fail("{} holds {}; cast it to a float type", x, x.dtype());
}

void require_same_dtype(const Value& a, const Value& b) {
  if (a.dtype() != b.dtype()) {
    fail("{} holds {} but {} holds {}; cast one of them", a, a.dtype(), b, b.dtype());
  }
}

std::optional<double> constant_value(const Value& x) {
  const Node& node = x.node();
  if (node.kind != Node::Kind::constant || node.data.size() != 1) return std::nullopt;
  return node.data.item();
}

}  // namespace weft
