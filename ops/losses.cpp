#include <weft/graph/call_site.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/losses.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

void require_same_shape(std::string_view op, const Value& prediction, const Value& target) {
  if (prediction.shape() != target.shape()) {
    fail("{}: {} and {} differ in shape; reshape one of them", op, prediction, target);
  }
}

}  // namespace

Value squared_error(const Traced& prediction, const Traced& target) {
  const CallSite site(prediction.place);
  require_same_shape("squared_error", prediction, target);
  return square(prediction - target);
}

Value binary_cross_entropy(const Traced& logits, const Traced& target) {
  const CallSite site(logits.place);
  require_same_shape("binary_cross_entropy", logits, target);
  const Value t = is_float(target.dtype()) ? Value(target) : cast_like(target, logits);
  return weigh_finite_slopes(softplus(-logits), t) + weigh_finite_slopes(softplus(logits), 1 - t);
}

}  // namespace weft
