#pragma once

#include <weft/models/mlp/head.hpp>
#include <weft/models/model.hpp>

namespace weft {

enum class Activation : std::uint8_t { relu, tanh, sigmoid };

enum class WeightStart : std::uint8_t {
  glorot,
  small,  ///< Weights and biases uniform on [-0.05, 0.05].
};

struct MlpOptions {
  std::vector<Index> hidden{128, 128};
  Activation activation = Activation::relu;
  std::optional<Loss> loss{};
  WeightStart init = WeightStart::glorot;
  DescentOptions descent{};
  std::uint64_t seed = 0;

  /// Backpropagation as Rumelhart, Hinton and Williams (1986) are taught: sigmoid units, squared
  /// error, small first weights, and a step at a constant rate after each row.
  static MlpOptions textbook(std::vector<Index> hidden, double rate = 0.3);
};

/// A multilayer perceptron, for classes or numbers.
class Mlp final : public Model {
 public:
  using Options = MlpOptions;
  explicit Mlp(Options options = {}, DataOptions data = {});

  [[nodiscard]] std::string kind() const override { return "mlp"; }

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] bool can_be_distributed() const override { return true; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  [[nodiscard]] Value network(const Value& x, const Head& head) const;
  [[nodiscard]] double count_parameters(Index inputs, const Head& head) const;

  Options options_;
};

}  // namespace weft
