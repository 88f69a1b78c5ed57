#pragma once

#include <weft/models/mlp/descent.hpp>
#include <weft/models/model.hpp>
#include <weft/models/prepare/units.hpp>

namespace weft {

struct LinearOptions {
  DescentOptions descent{.optimizer = Optimizer::lbfgs};
  std::uint64_t seed = 0;
};

/// Logistic or softmax regression for classes, and ridge regression for numbers.
class Linear final : public Model {
 public:
  using Options = LinearOptions;
  explicit Linear(const Options& options = {}, DataOptions data = {});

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

/// The units of the tensors "output.weight" and "output.bias", in the table's own units.
std::vector<LinearFunction> output_functions(const Trained& trained);
/// The same as a table.
std::string describe_output_functions(const Trained& trained);

}  // namespace weft
