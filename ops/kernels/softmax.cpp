#include <weft/ops/kernels/softmax.hpp>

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

  /// The logarithm of the sum of the shifted exponentials.
  [[nodiscard]] HWY_INLINE T log_total() const {
    V sum = exp(last_ - shift_);
    for (Index i = 0; i < end_; i += lanes<T>) sum = sum + exp(load(logits_ + i) - shift_);
    return std::log(hn::GetLane(sum_of_lanes(sum)));
  }

  HWY_INLINE void write_softmax(T* to) const {
    const V last = exp(last_ - shift_);
    V sum = last;
    for (Index i = 0; i < end_; i += lanes<T>) {
      const V power = exp(load(logits_ + i) - shift_);
      store(power, to + i);
      sum = sum + power;
    }
    sum = sum_of_lanes(sum);
    const V scale = keep(all<V>(1) / sum, sum);
    for (Index i = 0; i < end_; i += lanes<T>) store(load(to + i) * scale, to + i);
    part_.store(last * scale, to + end_);
  }

  HWY_INLINE void write_log_softmax(T* to) const {
    const V total = relu(splat(log_total()));  // Negative only if every logit is -infinity.
    for (Index i = 0; i < end_; i += lanes<T>) store(load(logits_ + i) - shift_ - total, to + i);
    part_.store(last_ - shift_ - total, to + end_);
  }

 private:
  const T* logits_;
  Index end_;
  Part<T> part_;
  V last_;
  V shift_;
};

template <class T, Normalization normalization>
void normalize(Index rows, Index columns, void* const* pointers) {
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
      output[i] = (row.shift() - logits[label]) + row.log_total();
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
    default: return normalize<T, cross_entropy>;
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
