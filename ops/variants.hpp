#pragma once

// Forms of the public ops that gradient rules and layers are built from.

#include <weft/graph/graph.hpp>
#include <weft/graph/kernels/reduce.hpp>

namespace weft {

/// For elements that are known to fit. It cannot throw, which leaves the compiler more freedom.
Value unchecked_cast(const Value& x, DType dtype);

/// `indices`, once it is known that all are from 0 to `count` - 1. The error starts with `user`.
Value checked_indices(std::string user, const Value& indices, Index count);

/// `x`, once it is known that the comparison `condition`, which broadcasts to it, holds everywhere.
/// It has no gradient.
Value required(const Value& x, const Value& condition, std::string complaint);

/// Whole numbers that `op` has computed in f64, as i32. The error names the op if one does not fit.
Value back_to_i32(std::string_view op, const Value& x);

/// 0, 1, ..., `count` - 1, in i32.
Value positions(Graph graph, Index count);

/// `gather` for a caller that vouches for its indices.
Value unchecked_gather(const Value& table, const Value& indices);

/// The same for `take_along_axis`, on operands that differ in shape only along the axis.
Value unchecked_take_along(const Value& x, const Value& indices, int axis);

/// `random_uniform` in any float type.
Value random_like(Graph graph, const Type& type);

/// Uniform numbers in the shape of `x`, for noise that only training adds to it. Other programs do
/// not advance their count, and only a copy over another `x` has numbers of its own.
Value training_noise_for(const Value& x);

/// Random whole numbers under 2^52, which a random op can read in the place of its draw count. They
/// are tied to the `owners`, as training noise is.
Value draw_keys(const Value& draw_count, const Shape& shape, const std::vector<Value>& owners);

/// `x` with one axis moved to another place.
Value move_axis(const Value& x, int from, int to);

/// Sums over the axes from `first` up to but not including `last`.
Value sum_axes(const Value& x, int first, int last);
/// The same for any reduction.
Value reduce_run(Reduction reduction, const Value& x, int first, int last);

/// The product of the sizes in `shape`, symbolic ones included, as a scalar.
Value element_count(Graph graph, const Shape& shape, DType dtype);

/// `weigh`, for an `x` whose slopes are finite even where it is not, so that no mask need follow
/// them.
Value weigh_finite_slopes(const Value& x, const Value& weights);

/// `x`, but 0 where it is not finite and `mask` is 0. On a term that a weight of 0 has already made
/// 0 or NaN, it does what `keep` does, but leaves the derivative by that weight.
Value finite_unless(const Value& x, const Value& mask);

/// k ln(max(k, 1) / m) + m - k, which keeps its digits where k is near m.
Value deviance(const Value& k, const Value& m);

/// The sum of all elements, taken in f64 whatever their type.
Value precise_sum(const Value& x);

}  // namespace weft
