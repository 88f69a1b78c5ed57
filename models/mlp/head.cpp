#include <weft/models/mlp/head.hpp>
#include <weft/ops/ops.hpp>

namespace weft {

Head::Head(const Schema& schema, std::optional<Loss> loss)
    : outputs_(schema.outputs()),
      classes_(schema.has_labels() ? outputs_ : 0),
      squared_(loss == Loss::squared) {
  if (classes_ == 0 && loss == Loss::cross_entropy)
    throw SettingError("--loss cross-entropy needs classes, but the target is numbers");
}

/// Sigmoid outputs become probabilities by being divided by their sum.
Value Head::logits(const Value& net) const {
  if (classes_ == 2) return pad(net, 1, 1, 0);
  return squared_ ? -softplus(-net) : net;
}

RowLosses Head::losses(const Value& net, const Value& y) const {
  if (classes_ == 0) {
    const Value error = sum(squared_error(net, y), 1);
    return {0.5 * error, error};
  }
  const Value target = one_hot(y, classes_);
  const Value error = sum(squared_error(softmax(logits(net)), target), 1);
  if (!squared_) return {cross_entropy(logits(net), y), error};
  return {0.5 * sum(squared_error(sigmoid(net), slice(target, 1, classes_ - units(), classes_)), 1),
          error};
}

Outputs Head::outputs(const Value& net) const {
  if (classes_ == 0) return {.prediction = net};
  return {.prediction = argmax(logits(net), 1), .log_probabilities = log_softmax(logits(net))};
}

}  // namespace weft
