#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/mlp/descent.hpp>
#include <weft/models/prepare/linear_function.hpp>

namespace weft {

/// The options of Linear.
struct LinearOptions {
  DescentOptions descent{.optimizer = Optimizer::lbfgs};  ///< L-BFGS by default.
  std::uint64_t seed = 0;                                 ///< Sets the order of rows.
};

/// Logistic or softmax regression for classes, and ridge regression for numbers.
class Linear final : public Model {
 public:
  /// What its constructor takes.
  using Options = LinearOptions;
  /// A model that is yet to be trained.
  explicit Linear(const Options& options = {}, DataOptions data = {});

  /// "linear".
  [[nodiscard]] std::string kind() const override { return "linear"; }
  /// In the table's own units: each target, each class's logit, or the log-odds of the second of
  /// two.
  [[nodiscard]] std::vector<LinearFunction> coefficients() const;

 private:
  std::vector<Setting> own_settings() override { return descent_settings(options_.descent); }
  [[nodiscard]] bool can_be_distributed() const override { return true; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  Options options_;
};

}  // namespace weft
