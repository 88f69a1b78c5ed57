#pragma once

// What each built-in op is. A kind and an op's attributes describe it completely, so transforms and
// exporters recognise an op by its kind, and never by its name.

#include <weft/graph/expression/function.hpp>
#include <weft/graph/op.hpp>

#include <string_view>

namespace weft {

struct OpKind {
  /// Unique among kinds.
  std::string_view name;
  /// An op of this kind, from the attributes that such an op gave.
  std::shared_ptr<const Op> (*make)(const OpKind& kind, const Attributes& attributes);
};

/// The kind of an elementwise function. The members are those of Definition, in define.hpp.
struct FunctionKind : OpKind {
  expression::Function function;
  Value (*slope)(const Backward& at);
  Value (*shortcut)(const Inputs& inputs);
  std::optional<Restatement> (*restate)(const Value& node);
  std::string_view infix;
  std::string_view onnx;
};

namespace kinds {

// A function is listed only if some other file must recognise it.
extern const FunctionKind &add, &subtract, &multiply, &divide, &divide_by_reciprocal, &negate,
    &square;
extern const FunctionKind &exp, &expm1, &log, &log1p, &log_ratio, &sqrt, &sigmoid, &softplus, &relu,
    &sigmoid_slope, &tanh_slope, &normal_cdf;
extern const FunctionKind &equal, &less, &less_equal, &where, &keep, &weigh, &weigh_finite_slopes,
    &finite_unless, &maximum, &clip;

extern const OpKind identity, stop_gradient, reshape, size_of, broadcast_to, cast, required;
extern const OpKind slice, pad, concatenate, transpose, flip, unfold, fold;
extern const OpKind check_indices, gather, scatter_add, sum_by_index, one_hot, positions;
extern const OpKind group_by_index, sum_of_groups, first_places, set_rows;
extern const OpKind take_along_axis, add_along_axis, argsort;
extern const OpKind sum, prod, max, min, argmax, argmin, extreme_of, sum_over_ranks, recurrence,
    cumsum;
extern const OpKind softmax, log_softmax, log_softmax_of_loss, logsumexp, cross_entropy,
    cross_entropy_slope;
extern const OpKind matmul, squared_distance, weighted_difference, gather_matmul, outer_by_index,
    convolution;
extern const OpKind solve, solve_triangular, cholesky, logdet, eigh, svd, qr;
extern const OpKind random_uniform;

}  // namespace kinds
}  // namespace weft
