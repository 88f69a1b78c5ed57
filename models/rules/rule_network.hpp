#pragma once

#include <weft/models/mlp/descent.hpp>
#include <weft/models/model.hpp>
#include <weft/models/rules/weighted_rules.hpp>

namespace weft {

enum class RuleStart : std::uint8_t {
  rules,
  random,  ///< The same links with small random weights, to see what the rules are worth.
};

struct RuleNetworkOptions {
  /// The text of a rules file.
  std::string rules{};
  RuleStart init = RuleStart::rules;
  /// Its l2 pulls the weights towards their start, and is 0.1 by default.
  DescentOptions descent{};
  std::uint64_t seed = 0;
};

/// A network whose units and first weights come from IF-THEN rules, and which data then refines
/// (KBANN; Towell and Shavlik 1994).
class RuleNetwork final : public Model {
 public:
  using Options = RuleNetworkOptions;
  explicit RuleNetwork(Options options = {}, DataOptions data = {});

  [[nodiscard]] std::string kind() const override { return "rules"; }
  [[nodiscard]] WeightedRules weighted_rules() const;

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override { return {Task::classify}; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;

  Options options_;
};

}  // namespace weft
