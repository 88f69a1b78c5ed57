#include <weft/io/text/option_names.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/layers/dense.hpp>
#include <weft/models/prepare/strata.hpp>
#include <weft/models/rules/conditions.hpp>
#include <weft/models/rules/kbann.hpp>
#include <weft/models/rules/rule_network.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// [count, 2] of feature and threshold: each category, and each number's being above its quartiles.
Tensor further_conditions(const Training& training) {
  constexpr Index cuts = 3;
  const Tensor quartiles = column_quantiles(training.data.x, cuts);
  const std::vector<Field> features = training.schema.features();
  std::vector<double> pairs;
  for (Index feature = 0; feature < std::ssize(features); ++feature) {
    const bool categorical = source_of(feature, training.schema).first->is_categorical();
    for (Index cut = 0; cut < (categorical ? 1 : cuts); ++cut) {
      const double value =
          features[feature].unscaled(quartiles.at(cut * std::ssize(features) + feature));
      // Rounded at a thousandth of the column's deviation, to be readable.
      const double unit =
          std::pow(10, std::floor(std::log10(std::max(features[feature].deviation, 1e-100))) - 3);
      pairs.insert(pairs.end(), {static_cast<double>(feature),
                                 categorical ? 0.5 : std::round(value / unit) * unit});
    }
  }
  return Tensor::from(pairs, {pairs.size() / 2, 2});
}

/// The rules' network. What is trained is each weight's change, so a penalty pulls it back to the
/// rules.
struct Refinable {
  Refinable(const RuleNetworkOptions& options, const Schema& schema, const Tensor& further)
      : from_rules(options.init == RuleStart::rules) {
    std::vector<Condition> others;
    const std::vector<double> pairs = further.to_vector<double>();
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
      if (!(pairs[i] >= 0 && pairs[i] < static_cast<double>(schema.width())))
        fail("a condition is on a feature that does not exist");
      others.push_back({static_cast<Index>(pairs[i]), pairs[i + 1]});
    }
    start = network_of(parse_rules(options.rules, schema), schema, others);
    require_model_size(
        static_cast<double>(start.conditions.size() * (start.units.size() + schema.width())),
        fewer_columns());
  }

  /// The earlier units that a unit is linked to.
  [[nodiscard]] std::vector<std::size_t> links_of(const RuleUnit& unit) const {
    std::vector<std::size_t> links;
    for (std::size_t i = start.conditions.size(); i < unit.weights.size(); ++i) {
      if (unit.weights[i] != 0) links.push_back(i);
    }
    return links;
  }

  /// The first weights of a unit: on every condition, and on its links.
  [[nodiscard]] std::vector<double> first_weights(const RuleUnit& unit) const {
    std::vector<double> weights(unit.weights.begin(),
                                unit.weights.begin() + std::ssize(start.conditions));
    for (const std::size_t link : links_of(unit)) weights.push_back(unit.weights[link]);
    if (!from_rules) std::ranges::fill(weights, 0);
    return weights;
  }

  [[nodiscard]] Value logits(const Value& x) const {
    const Value truths = 2 * truth_of(start.conditions, start.schema, x) - 1;
    std::vector<Value> nets;
    for (const RuleUnit& unit : start.units) {
      std::vector<Value> sources{truths};
      for (const std::size_t link : links_of(unit))
        sources.push_back(tanh(0.5 * nets[link - start.conditions.size()]));
      const std::vector<double> first = first_weights(unit);
      const Dense change(x.graph(), std::ssize(first), 1, fmt::format("unit{}", nets.size()),
                         {.weight = init::normal(from_rules ? 0.01 : 0.3)});
      const Value weights =
          change.weight +
          x.graph().constant(Tensor::from(first, {first.size(), 1}).cast(DType::f32));
      nets.push_back(matmul(concatenate(sources, 1), weights) +
                     (change.bias + (from_rules ? unit.bias : 0)));
    }
    const Value last = concatenate({nets.end() - std::ssize(start.classes), nets.end()}, 1);
    return start.classes.size() == 1 ? pad(last, 1, start.classes[0], 1 - start.classes[0]) : last;
  }

  bool from_rules;
  WeightedRules start;
};

}  // namespace

RuleNetwork::RuleNetwork(Options options, DataOptions data)
    : Model(std::move(data), options.seed), options_(std::move(options)) {}

std::vector<Setting> RuleNetwork::own_settings() {
  // The command takes the rules from a file, so their text has no flag.
  return descent_settings(
      options_.descent,
      {{"rules", options_.rules, any_text()},
       {"init", options_.init, one_of<RuleStart>({"rules", "random"}), "The first weights"}});
}

Learned RuleNetwork::train(const Training& training) const {
  if (options_.rules.empty())
    throw SettingError("the model rules needs " +
                       option_spelled("RuleNetworkOptions::rules", "--rules FILE"));
  const Tensor further = training.earlier != nullptr ? (*training.earlier)["conditions"]
                                                     : further_conditions(training);
  const Refinable network(options_, training.schema, further);
  DescentOptions descent = options_.descent;
  descent.l2 = descent.l2.value_or(0.1);
  if (descent.optimizer == Optimizer::adam) descent.rate = descent.rate.value_or(0.03);
  const auto losses = [&](const Value& x, const Value& y) {
    const Value logits = network.logits(x);
    return RowLosses{cross_entropy(logits, y),
                     sum(squared_error(softmax(logits), one_hot(y, training.schema.outputs())), 1)};
  };
  Learned learned = descend(losses, descent, training);
  learned.tensors["conditions"] = further;
  return learned;
}

Outputs RuleNetwork::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  const Value logits = Refinable(options_, trained.schema, trained["conditions"]).logits(x);
  write_variables(x.graph(), trained.tensors);
  return {.prediction = argmax(logits, 1), .log_probabilities = log_softmax(logits)};
}

WeightedRules RuleNetwork::weighted_rules() const {
  const Refinable network(options_, schema(), trained()["conditions"]);
  WeightedRules rules = network.start;
  for (std::size_t number = 0; number < rules.units.size(); ++number) {
    RuleUnit& unit = rules.units[number];
    const std::vector<std::size_t> links = network.links_of(unit);
    const std::vector<double> first = network.first_weights(unit);
    const std::vector<double> change =
        trained()[fmt::format("unit{}.weight", number)].to_vector<double>();
    const std::size_t conditions = rules.conditions.size();
    for (std::size_t i = 0; i < first.size(); ++i)
      unit.weights[i < conditions ? i : links[i - conditions]] = first[i] + change[i];
    unit.bias =
        (network.from_rules ? unit.bias : 0) + trained()[fmt::format("unit{}.bias", number)].item();
  }
  return rules;
}

}  // namespace weft
