#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/jacobian.hpp>
#include <weft/autodiff/loops/vmap.hpp>
#include <weft/graph/call_site.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

/// The unit vectors are a matrix, which in f32 then takes a gigabyte.
constexpr Index most_unit_vectors = 16'384;

void require_pairs(const char* user, const std::vector<Value>& xs,
                   const std::vector<Value>& vectors) {
  if (xs.size() != vectors.size()) {
    fail("{}: there are {} values but {} vectors", user, xs.size(), vectors.size());
  }
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (xs[i].type() == vectors[i].type()) continue;
    fail("{}: {} is {}, but its vector {} is {}", user, xs[i].label(), xs[i].type(),
         vectors[i].label(), vectors[i].type());
  }
}

/// The sum of the vector-Jacobian products of several `ys`, each of which may be empty.
std::vector<Value> summed_vjp(const std::vector<Value>& ys, const std::vector<Value>& xs,
                              const std::vector<Value>& adjoints) {
  // The adjoints come in afterwards, so that they stay fixed even if they depend on an x.
  Value total = xs.at(0).graph().constant(0, DType::f64);
  std::vector<Substitution> stand_ins;
  for (std::size_t i = 0; i < ys.size(); ++i) {
    if (ys[i].empty()) continue;
    stand_ins.push_back({zeros_like(ys[i]), adjoints[i]});
    total = total + cast(sum(ys[i] * stand_ins.back().old), DType::f64);
  }
  return substitute_all(grad(total, xs), stand_ins, Draws::shared);
}

/// Along a new first axis: for each element of `x`, a tensor like `x` with a 1 there.
Value unit_vectors(const Value& x) {
  const Index count = x.shape().elements();
  return reshape(identity_matrix(x.graph(), count, x.dtype()), join({count}, x.shape()));
}

}  // namespace

/// A vector-Jacobian product is linear in its vector, and its derivative by that is the transpose.
Value jvp(const Traced& y, const std::vector<Value>& xs, const std::vector<Value>& tangents) {
  const CallSite site(y.place);
  require_pairs("jvp", xs, tangents);
  const Value vector = zeros_like(y);
  return summed_vjp(vjp(y, xs, vector), {vector}, tangents)[0];
}

Value jvp(const Traced& y, const Value& x, const Value& tangent) {
  const CallSite site(y.place);
  return jvp(y, std::vector{x}, std::vector{tangent});
}

std::vector<Value> hvp(const Traced& y, const std::vector<Value>& xs,
                       const std::vector<Value>& vectors) {
  const CallSite site(y.place);
  require_pairs("hvp", xs, vectors);
  return xs.empty() ? xs : summed_vjp(grad(y, xs), xs, vectors);
}

Value hvp(const Traced& y, const Value& x, const Value& vector) {
  const CallSite site(y.place);
  return hvp(y, std::vector{x}, std::vector{vector})[0];
}

Value jacobian(const Traced& y, const Value& x) {
  const CallSite site(y.place);
  // A symbolic size counts as larger than any number.
  const Index outputs = y.shape().elements();
  const Index inputs = x.shape().elements();
  const Index fewer = std::min(outputs, inputs);
  if (fewer > most_unit_vectors && !is_symbolic(fewer)) {
    fail("jacobian: {} or {} must have at most {} elements; use vjp or jvp", y, x,
         most_unit_vectors);
  }
  const Shape shape = join(y.shape(), x.shape());
  if (outputs == fewer || is_symbolic(fewer)) {
    const auto row = [&](const Inputs& unit) {
      const Value slopes = vjp(y, {x}, unit[0])[0];
      return slopes.empty() ? zeros_like(x) : slopes;
    };
    return reshape(vmap(row, {unit_vectors(y)}), shape);
  }
  const Value columns =
      vmap([&](const Inputs& unit) { return jvp(y, x, unit[0]); }, {unit_vectors(x)});
  return reshape(transpose(reshape(columns, {inputs, outputs})), shape);
}

Value hessian(const Traced& y, const Value& x) {
  const CallSite site(y.place);
  return jacobian(grad(y, x), x);
}

}  // namespace weft
