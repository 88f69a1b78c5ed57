#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/jacobian.hpp>
#include <weft/graph/call_site.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

constexpr Index max_sweeps = 4096;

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

/// Like `x`, with a 1 at `position` and zeros elsewhere.
Value unit(const Value& x, Index position) {
  const Value index = x.graph().constant(static_cast<double>(position), DType::i32);
  return reshape(one_hot(index, x.shape().size(), x.dtype()), x.shape());
}

Index sweeps_over(const Value& x) {
  return x.shape().has_batch() ? max_sweeps + 1 : x.shape().size();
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
  const Index sweeps = std::min(sweeps_over(y), sweeps_over(x));
  if (sweeps > max_sweeps) {
    fail("jacobian: {} or {} must have a fixed size of at most {}; use vjp or jvp", y, x,
         max_sweeps);
  }
  const Shape shape = join(y.shape(), x.shape());
  if (sweeps == 0) return broadcast_to(y.graph().constant(0, x.dtype()), shape);
  const bool by_rows = sweeps == sweeps_over(y);
  std::vector<Value> parts(sweeps);
  for (Index i = 0; i < sweeps; ++i) {
    parts[i] = by_rows ? vjp(y, {x}, unit(y, i))[0] : jvp(y, x, unit(x, i));
    if (parts[i].empty()) parts[i] = zeros_like(x);
  }
  return reshape(stack(parts, by_rows ? 0 : -1), shape);
}

Value hessian(const Traced& y, const Value& x) {
  const CallSite site(y.place);
  return jacobian(grad(y, x), x);
}

}  // namespace weft
