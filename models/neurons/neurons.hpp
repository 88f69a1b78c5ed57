#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/prepare/linear_function.hpp>

namespace weft {

/// The options of Hebb, Adaline, Perceptron and Rosenblatt.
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
  std::uint64_t seed = 0;  ///< Sets the order of rows, and Rosenblatt's fixed units.
};

namespace detail {
enum class NeuronRule : std::uint8_t { hebb, adaline, perceptron, rosenblatt };
}

/// The base of Hebb, Adaline, Perceptron and Rosenblatt, whose constructors take NeuronOptions and
/// DataOptions. It is one layer of classic neurons, with a target of 1 for a row's class and -1 for
/// the others. Two classes have one unit, which is positive for the second.
class NeuronModel : public Model {
 public:
  /// What its constructor takes.
  using Options = NeuronOptions;

  /// "hebb", "adaline", "perceptron" or "rosenblatt".
  [[nodiscard]] std::string kind() const override;
  /// Each unit's summed input in the table's own units; not for Rosenblatt's machine.
  [[nodiscard]] std::vector<LinearFunction> coefficients() const;

 protected:
  /// \private
  NeuronModel(detail::NeuronRule rule, const Options& options, DataOptions data);

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override;
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  detail::NeuronRule rule_;
  Options options_;
};

namespace detail {

template <NeuronRule rule>
struct NeuronsWith final : NeuronModel {
  explicit NeuronsWith(const Options& options = {}, DataOptions data = {})
      : NeuronModel(rule, options, std::move(data)) {}
};

}  // namespace detail

/// Hebb's rule:  w += rate y x.
using Hebb = detail::NeuronsWith<detail::NeuronRule::hebb>;
/// Widrow and Hoff's rule:  w += rate (y - w.x) x. It also predicts numbers.
using Adaline = detail::NeuronsWith<detail::NeuronRule::adaline>;
/// Unless its last epoch had no mistake, it predicts with its weights averaged over all steps.
using Perceptron = detail::NeuronsWith<detail::NeuronRule::perceptron>;
/// The three-level Perceptron: a binary retina, fixed random units, and a perceptron on those.
using Rosenblatt = detail::NeuronsWith<detail::NeuronRule::rosenblatt>;

}  // namespace weft
