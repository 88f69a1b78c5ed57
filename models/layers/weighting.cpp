#include <weft/models/layers/weighting.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/support.hpp>

#include <algorithm>

namespace weft {
namespace {

struct TotalWeight final : AliasOp {
  std::string name() const override { return "total_weight"; }
};

}  // namespace

Value weighted_mean(const Value& losses, const Value& weights) {
  if (losses.shape() != weights.shape()) {
    fail("weighted_mean: {} and {} differ in shape; reshape one of them", losses, weights);
  }
  const DType dtype = is_float(losses.dtype()) ? losses.dtype() : losses.graph().dtype();
  const Value w = cast(weights, dtype);
  const Value total = apply_op(TotalWeight(), {sum(w)});
  return sum(weigh(cast(losses, dtype), w)) / where(total, total, 1);
}

bool is_total_weight(const Value& x) { return x.op_as<TotalWeight>() != nullptr; }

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
