#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/mlp/descent.hpp>
#include <weft/models/rules/weighted_rules.hpp>

namespace weft {

/// A rule network's first weights.
enum class RuleStart : std::uint8_t {
  rules,   ///< Those that compute what the rules say.
  random,  ///< The same links with small random weights, to see what the rules are worth.
};

/// The options of RuleNetwork.
struct RuleNetworkOptions {
  /// The text of a rules file.
  std::string rules{};
  RuleStart init = RuleStart::rules;  ///< The first weights.
  /// Its l2 pulls the weights towards their start, and is 0.1 by default.
  DescentOptions descent{};
  std::uint64_t seed = 0;  ///< Sets the small weights and the order of rows.
};

/// A network whose units and first weights come from IF-THEN rules, and which data then refines
/// (KBANN; Towell and Shavlik 1994).
class RuleNetwork final : public Model {
 public:
  /// What its constructor takes.
  using Options = RuleNetworkOptions;
  /// A model that is yet to be trained.
  explicit RuleNetwork(Options options = {}, DataOptions data = {});

  /// "rules".
  [[nodiscard]] std::string kind() const override { return "rules"; }
  /// The trained network as rules.
  [[nodiscard]] WeightedRules weighted_rules() const;

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override { return {Task::classify}; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;

  Options options_;
};

/// The text of a rules file.
std::string read_rules(const std::string& path, const std::string& encoding = "UTF-8");

}  // namespace weft
