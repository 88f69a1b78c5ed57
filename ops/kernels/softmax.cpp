#include <weft/ops/kernels/softmax.hpp>

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/kernels/softmax.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/kernels/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// A row of logits: whole vectors up to `end_`, then a last part that is never empty.
template <class T>
class Row {
 public:
  using V = Vector<T>;

  HWY_INLINE Row(const T* logits, Index columns)
      : logits_(logits),
        end_((columns - 1) / lanes<T> * lanes<T>),
        part_(columns - end_),
        last_(part_.select(part_.load(logits + end_), all<V>(-infinity))),
        shift_(last_) {
    for (Index i = 0; i < end_; i += lanes<T>) shift_ = hn::Max(shift_, load(logits + i));
    shift_ = hn::MaxOfLanes(Tag<T>(), shift_);
    shift_ = hn::IfThenZeroElse(hn::IsInf(shift_), shift_);
  }

  /// The largest logit if it is finite. Subtracting it keeps the exponentials in range.
  [[nodiscard]] HWY_INLINE T shift() const { return hn::GetLane(shift_); }

  /// The logarithm of the sum of the shifted exponentials. The 1 of the largest logit is kept out
  /// of the sum, or it would round away the others.
  [[nodiscard]] HWY_INLINE T log_total() const {
    Index ones = 0;
    const auto power = [&](V logits) {
      ones += static_cast<Index>(hn::CountTrue(Tag<T>(), logits == shift_));
      return hn::IfThenZeroElse(logits == shift_, exp(logits - shift_));
    };
    T rest = add_up(power(last_), [&](Index i) { return power(load(logits_ + i)); });
    rest += static_cast<T>(ones - 1);
    const T total = 1 + rest;
    // What the sum rounded away, over the total. It counts only near 1, where 2 - total will do.
    const T lost = (rest - (total - 1)) * std::max(2 - total, T{0});
    return std::isfinite(total) ? std::log(total) + lost : total;
  }

  HWY_INLINE void write_softmax(T* to) const {
    const V last = exp(last_ - shift_);
    const V scale = write_powers(last, to);
    for (Index i = 0; i < end_; i += lanes<T>) store(load(to + i) * scale, to + i);
    part_.store(last * scale, to + end_);
  }

  /// The label's entry is minus the sum of the others, which holds where p - 1 has rounded to 0.
  HWY_INLINE void write_cross_entropy_slope(Index label, T* to) const {
    const auto with_label = [&](V at_label, V elsewhere, Index first) {
      const auto is_label = hn::Iota(Tag<T>(), 0) == splat(static_cast<T>(label - first));
      return hn::IfThenElse(is_label, at_label, elsewhere);
    };
    const V last = exp(last_ - shift_);
    const V scale = write_powers(last, to);
    const V own = splat(-add_up(with_label(all<V>(0), last, end_),
                                [&](Index i) { return with_label(all<V>(0), load(to + i), i); }));
    for (Index i = 0; i < end_; i += lanes<T>)
      store(with_label(own, load(to + i), i) * scale, to + i);
    part_.store(with_label(own, last, end_) * scale, to + end_);
  }

  HWY_INLINE void write_log_softmax(T* to) const {
    const V total = relu(splat(log_total()));  // Negative only if every logit is -infinity.
    for (Index i = 0; i < end_; i += lanes<T>) store(load(logits_ + i) - shift_ - total, to + i);
    part_.store(last_ - shift_ - total, to + end_);
  }

 private:
  /// The sum of `last` and of `term` for each whole vector. Blocks of them are combined in double.
  template <class Term>
  [[nodiscard]] HWY_INLINE T add_up(V last, const Term& term) const {
    constexpr Index block = 64 * lanes<T>;
    double blocks = 0;
    V sum = last;
    for (Index i = 0; i < end_; i += lanes<T>) {
      sum = sum + term(i);
      if ((i + lanes<T>) % block == 0)
        blocks += hn::GetLane(sum_of_lanes(std::exchange(sum, all<V>(0))));
    }
    const T rest = hn::GetLane(sum_of_lanes(sum));
    return end_ < block ? rest : static_cast<T>(blocks + rest);
  }

  /// Writes the exponentials of the whole vectors, and returns what makes all of them add up to 1.
  HWY_INLINE V write_powers(V last, T* to) const {
    const V sum = splat(add_up(last, [&](Index i) {
      const V power = exp(load(logits_ + i) - shift_);
      store(power, to + i);
      return power;
    }));
    return keep(all<V>(1) / sum, sum);
  }

  const T* logits_;
  Index end_;
  Part<T> part_;
  V last_;
  V shift_;
};

template <class T, Normalization normalization>
HWY_FLATTEN void normalize(Index rows, Index columns, void* const* pointers) {
  T* output = static_cast<T*>(pointers[0]);
  const T* logits = static_cast<const T*>(pointers[1]);
  for (Index i = 0; i < rows; ++i, logits += columns) {
    const Row<T> row(logits, columns);
    if constexpr (normalization == Normalization::softmax) {
      row.write_softmax(output + i * columns);
    } else if constexpr (normalization == Normalization::log_softmax) {
      row.write_log_softmax(output + i * columns);
    } else if constexpr (normalization == Normalization::logsumexp) {
      output[i] = row.shift() + row.log_total();
    } else {
      const std::int32_t label = static_cast<const std::int32_t*>(pointers[2])[i];
      if constexpr (normalization == Normalization::cross_entropy) {
        output[i] = (row.shift() - logits[label]) + row.log_total();
      } else {
        row.write_cross_entropy_slope(label, output + i * columns);
      }
    }
  }
}

template <class T>
SoftmaxFunction choose_loop(Normalization normalization) {
  using enum Normalization;
  switch (normalization) {
    case softmax: return normalize<T, softmax>;
    case log_softmax: return normalize<T, log_softmax>;
    case logsumexp: return normalize<T, logsumexp>;
    case cross_entropy: return normalize<T, cross_entropy>;
    default: return normalize<T, cross_entropy_slope>;
  }
}

SoftmaxFunction choose_softmax(Normalization normalization, DType dtype) {
  return dispatch_float(dtype, [&]<class T>(T) { return choose_loop<T>(normalization); });
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_softmax);

SoftmaxFunction softmax_function(Normalization normalization, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_softmax)(normalization, dtype);
}

}  // namespace weft
#endif
