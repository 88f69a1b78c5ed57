#include <weft/models/layers/weighting.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>

namespace weft {

Value weighted_mean(const Value& losses, const Value& weights) {
  if (losses.shape() != weights.shape()) {
    fail("weighted_mean: {} and {} differ in shape; reshape one of them", losses, weights);
  }
  const Value w = cast_like(weights, losses);
  const Value total = sum(w);
  return sum(w * keep(losses, w)) / where(total, total, 1);
}

Tensor balanced_class_weights(const Tensor& labels, Index classes) {
  Tensor weights = Tensor::zeros({classes}, DType::f64);
  const std::span<double> counts = weights.elements<double>();
  for (const std::int32_t label : labels.elements<std::int32_t>()) {
    if (label < 0 || label >= classes) fail("label {} is not one of {} classes", label, classes);
    ++counts[label];
  }
  const auto present =
      std::count_if(counts.begin(), counts.end(), [](double count) { return count > 0; });
  const double share = static_cast<double>(labels.size()) / static_cast<double>(present);
  for (double& count : counts) count = count > 0 ? share / count : 0;
  return weights;
}

}  // namespace weft
