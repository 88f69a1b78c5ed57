#pragma once

#include <weft/graph/value.hpp>

namespace weft {

namespace detail {

enum class Statistic : std::uint8_t { sum, mean, variance, prod, max, min, logsumexp, norm };

/// The functions that call it are templates only so that `{0}` picks the form for one axis.
Value reduce_axes(Statistic statistic, const Traced& x, const std::vector<int>& list,
                  bool keep_axes);

}  // namespace detail

/// The sum of all elements. It adds in blocks and combines them in double, so long sums keep their
/// precision.
Value sum(const Traced& x);
/// The same along one axis. With `keep_axis`, that axis stays, with size 1.
Value sum(const Traced& x, Axis axis, bool keep_axis = false);
/// The same over several axes: `sum(x, {0, 2})`.
template <class = void>
Value sum(const Traced& x, const std::vector<int>& axes, bool keep_axes = false) {
  return detail::reduce_axes(detail::Statistic::sum, x, axes, keep_axes);
}

/// The mean of all elements.
Value mean(const Traced& x);
/// The same along one axis.
Value mean(const Traced& x, Axis axis, bool keep_axis = false);
/// The same over several axes.
template <class = void>
Value mean(const Traced& x, const std::vector<int>& axes, bool keep_axes = false) {
  return detail::reduce_axes(detail::Statistic::mean, x, axes, keep_axes);
}
/// `x` less its mean along an axis. Equal elements give exactly 0, however large they are.
Value deviations(const Traced& x, Axis axis);
/// The mean of the squared deviations.
Value variance(const Traced& x);
/// The same along one axis.
Value variance(const Traced& x, Axis axis, bool keep_axis = false);
/// The same over several axes.
template <class = void>
Value variance(const Traced& x, const std::vector<int>& axes, bool keep_axes = false) {
  return detail::reduce_axes(detail::Statistic::variance, x, axes, keep_axes);
}

/// The product of all elements. Its derivatives hold at zeros.
Value prod(const Traced& x);
/// The same along one axis.
Value prod(const Traced& x, Axis axis, bool keep_axis = false);
/// The same over several axes.
template <class = void>
Value prod(const Traced& x, const std::vector<int>& axes, bool keep_axes = false) {
  return detail::reduce_axes(detail::Statistic::prod, x, axes, keep_axes);
}

/// The largest element. NaN wins, and equal extremes share the gradient equally.
Value max(const Traced& x);
/// The same along one axis.
Value max(const Traced& x, Axis axis, bool keep_axis = false);
/// The same over several axes.
template <class = void>
Value max(const Traced& x, const std::vector<int>& axes, bool keep_axes = false) {
  return detail::reduce_axes(detail::Statistic::max, x, axes, keep_axes);
}
/// The smallest element, by the rules of `max`.
Value min(const Traced& x);
/// The same along one axis.
Value min(const Traced& x, Axis axis, bool keep_axis = false);
/// The same over several axes.
template <class = void>
Value min(const Traced& x, const std::vector<int>& axes, bool keep_axes = false) {
  return detail::reduce_axes(detail::Statistic::min, x, axes, keep_axes);
}

/// The root of the sum of all squares, without overflow. At 0 its gradient is 0.
Value norm(const Traced& x);
/// The same along one axis.
Value norm(const Traced& x, Axis axis, bool keep_axis = false);
/// The same over several axes.
template <class = void>
Value norm(const Traced& x, const std::vector<int>& axes, bool keep_axes = false) {
  return detail::reduce_axes(detail::Statistic::norm, x, axes, keep_axes);
}

/// The sum up to and including each position along an axis. It is kept in double.
Value cumsum(const Traced& x, Axis axis);

/// The i32 position, in row-major order, of the first NaN or else of the first largest element.
Value argmax(const Traced& x);
/// The same along one axis.
Value argmax(const Traced& x, Axis axis, bool keep_axis = false);
/// As `argmax`, for the smallest element.
Value argmin(const Traced& x);
/// The same along one axis.
Value argmin(const Traced& x, Axis axis, bool keep_axis = false);

/// In a distributed graph, the sum of each rank's `x`; elsewhere `x`. Sums over `batch` need no
/// help.
Value sum_over_ranks(const Traced& x);

}  // namespace weft
