#include <weft/graph/call_site.hpp>
#include <weft/models/mixture/mixture.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <numbers>

namespace weft {

Value Mixture::log_joint(std::source_location place) const {
  const CallSite site(place);
  if (log_densities.rank() != 2 || !log_densities.shape().batch_first() ||
      gate_logits.rank() == 0 || gate_logits.shape()[-1] != log_densities.shape()[1] ||
      gate_logits.rank() > 2) {
    fail("a mixture needs log-densities of [batch, experts] and a gate over as many, not {} and {}",
         log_densities, gate_logits);
  }
  return log_softmax(gate_logits) + log_densities;
}

Value Mixture::log_likelihood(std::source_location place) const {
  const CallSite site(place);
  return logsumexp(log_joint(), 1);
}

Value Mixture::posterior(std::source_location place) const {
  const CallSite site(place);
  return softmax(log_joint());
}

Value Mixture::objective(std::source_location place) const {
  const CallSite site(place);
  const Value total = precise_sum(log_likelihood());
  return penalty.empty() ? total : total - cast_like(penalty, total);
}

Value nested_gate(const Traced& branches, const Traced& leaves) {
  const CallSite site(branches.place);
  return reshape(expand_dims(log_softmax(branches), -1) + log_softmax(leaves),
                 {leaves.shape()[0], -1});
}

Value normal_log_density(const Traced& y, const Traced& mean, const Traced& variance) {
  const CallSite site(y.place);
  return -0.5 / variance * square(y - mean) - 0.5 * log(2 * std::numbers::pi * variance);
}

}  // namespace weft
