#pragma once

#include <weft/models/model.hpp>
#include <weft/models/prepare/units.hpp>

namespace weft {

struct NeuronOptions {
  /// Exactly this many are run. By default 1 for Hebb and at least 100 for Adaline; a perceptron
  /// runs until it makes no mistake, or for 100 (20 for Rosenblatt's).
  std::optional<Index> epochs{};
  /// Rows whose changes are summed; 0 is all. 1 by default, and 32 for Rosenblatt's machine.
  std::optional<Index> batch{};
  /// By default 1 / rows for Hebb and 0.5 for a perceptron. Adaline's is the largest that is safe,
  /// and falls to 0 unless the batch is all rows.
  std::optional<double> rate{};
  /// For Rosenblatt's machine.
  Index units = 20'000;
  std::uint64_t seed = 0;
};

/// One layer of classic neurons, with a target of 1 for a row's class and -1 for the others. Two
/// classes have one unit, which is positive for the second.
class NeuronModel : public Model {
 public:
  using Options = NeuronOptions;
  enum class Rule : std::uint8_t { hebb, adaline, perceptron, rosenblatt };

  [[nodiscard]] std::string kind() const override;
  /// Each unit's summed input in the table's own units; not for Rosenblatt's machine.
  [[nodiscard]] std::vector<LinearFunction> coefficients() const;

 protected:
  NeuronModel(Rule rule, const Options& options, DataOptions data);

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override;
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  Rule rule_;
  Options options_;
};

template <NeuronModel::Rule rule>
struct NeuronsWith final : NeuronModel {
  explicit NeuronsWith(const Options& options = {}, DataOptions data = {})
      : NeuronModel(rule, options, std::move(data)) {}
};

using Hebb = NeuronsWith<NeuronModel::Rule::hebb>;
using Adaline = NeuronsWith<NeuronModel::Rule::adaline>;
/// Unless its last epoch had no mistake, it predicts with its weights averaged over all steps.
using Perceptron = NeuronsWith<NeuronModel::Rule::perceptron>;
/// The three-level Perceptron: a binary retina, fixed random units, and a perceptron on those.
using Rosenblatt = NeuronsWith<NeuronModel::Rule::rosenblatt>;

}  // namespace weft
