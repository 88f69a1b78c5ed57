#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/rules/weighted_rules.hpp>

namespace weft {

/// The rules of a rule network, or of a linear model or a neuron that classifies.
WeightedRules extract_rules(const Model& model);

}  // namespace weft
