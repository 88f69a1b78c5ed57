#include <weft/models/mixture/input_noise.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr Index sampled_rows = 2000;

/// Whether this many equal values of a sample could draw a cluster to themselves.
bool is_spike(Index count, Index rows) { return count > std::max<Index>(rows / 20, 1); }

/// The least step between some values, if one of them is a spike; otherwise 0.
double step_of(std::vector<float> values) {
  std::ranges::sort(values);
  double step = INFINITY;
  bool has_spike = false;
  for (auto first = values.begin(), end = first; first != values.end(); first = end) {
    end = std::upper_bound(first, values.end(), *first);
    has_spike = has_spike || is_spike(end - first, std::ssize(values));
    if (end != values.end()) step = std::min<double>(step, *end - *first);
  }
  return has_spike && std::isfinite(step) ? step : 0;
}

}  // namespace

InputNoise::InputNoise(const Training& training, const Tensor& spreads) {
  const Tensor rows = training.data.sample(sampled_rows, Random(0));
  const std::span<const float> elements = rows.elements<float>();
  for (const Field& field : training.schema.inputs) {
    const Index feature = std::ssize(of_all_);
    const auto stand_in = static_cast<float>(field.scaled(field.mean));
    std::vector<float> values;
    for (Index i = feature; i < rows.size() && !field.is_categorical(); i += spreads.size())
      values.push_back(elements[i]);
    const bool mean_is_a_value =
        std::ranges::count(field.values, field.mean, &std::pair<double, Index>::first) > 0;
    Index gaps = 0;
    if (!mean_is_a_value) gaps = static_cast<Index>(std::erase(values, stand_in));
    // The sample may lack a rare value.
    for (const auto& [value, count] : field.values)
      values.push_back(static_cast<float>(field.scaled(value)));
    const double step = field.is_categorical() ? 1 : step_of(std::move(values));
    const double variance = std::pow(field.deviation * field.factor, 2);
    of_all_.insert(of_all_.end(), field.width(),
                   std::max(step * step / 12, 1e-6 * spreads.at(feature)));
    stand_ins_.insert(stand_ins_.end(), field.width(), stand_in);
    of_stand_ins_.insert(of_stand_ins_.end(), field.width(),
                         is_spike(gaps, rows.shape()[0]) ? variance : 0);
  }
}

Value InputNoise::variances(const Value& x) const {
  const auto constant = [&](const auto& numbers) {
    return x.graph().constant(Tensor::from(numbers, {numbers.size()}));
  };
  if (std::ranges::max(of_stand_ins_) == 0) return constant(of_all_);
  return constant(of_all_) + cast(x == constant(stand_ins_), DType::f64) * constant(of_stand_ins_);
}

}  // namespace weft
