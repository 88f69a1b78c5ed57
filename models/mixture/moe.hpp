#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/prepare/linear_function.hpp>

namespace weft {

/// How the likelihood is raised.
enum class MoeFit : std::uint8_t {
  em,       ///< EM with a Newton M-step, accelerated.
  em_step,  ///< EM with one gradient step in a cycle.
  ascent,   ///< Steepest ascent after each row.
  lbfgs,    ///< L-BFGS on all rows.
};

/// The options of Moe.
struct MoeOptions {
  /// The fan-out at each level of gates.
  std::vector<Index> experts{4};
  MoeFit fit = MoeFit::em;  ///< How the likelihood is raised.
  Index restarts = 4;       ///< The best of this many runs is kept.
  /// Exactly this many cycles are run. By default it stops once they gain little.
  std::optional<Index> epochs{};
  /// For `em_step`, 1 by default; for `ascent`, 0.02.
  std::optional<double> rate{};
  /// Subtracts l2 / 2 |w|^2 for the experts, and ten times that for the gates, biases included.
  double l2 = 0.1;
  std::uint64_t seed = 0;  ///< Sets the starts.
};

/// A mixture of linear experts: softmax ones for classes, and Gaussian ones for numbers.
class Moe final : public Model {
 public:
  /// What its constructor takes.
  using Options = MoeOptions;
  /// A model that is yet to be trained.
  explicit Moe(Options options = {}, DataOptions data = {});

  /// "moe".
  [[nodiscard]] std::string kind() const override { return "moe"; }
  /// "bic".
  [[nodiscard]] std::map<std::string, double> facts() const override;
  /// Each expert's part of the training rows.
  [[nodiscard]] std::vector<double> shares() const {
    return trained()["shares"].to_vector<double>();
  }
  /// An expert's logit for each class, or its mean for each target, in the table's own units.
  [[nodiscard]] std::vector<LinearFunction> coefficients(Index expert) const;

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] bool can_be_distributed() const override { return true; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  Options options_;
};

}  // namespace weft
