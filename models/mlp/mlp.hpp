#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/mlp/descent.hpp>

namespace weft {

/// What a network minimises.
enum class Loss : std::uint8_t {
  cross_entropy,  ///< For classes only.
  /// Half the summed squared error. For classes, of sigmoid outputs against 0 and 1.
  squared,
};

/// The function of the hidden units.
enum class Activation : std::uint8_t {
  relu,     ///< max(x, 0).
  tanh,     ///< From -1 to 1.
  sigmoid,  ///< From 0 to 1.
};

/// A network's first weights.
enum class WeightStart : std::uint8_t {
  glorot,  ///< By `init::glorot`, with biases of 0.
  small,   ///< Weights and biases uniform on [-0.05, 0.05].
};

/// The options of Mlp.
struct MlpOptions {
  std::vector<Index> hidden{128, 128};       ///< The size of each hidden layer.
  Activation activation = Activation::relu;  ///< Of the hidden units.
  std::optional<Loss> loss{};                ///< By default cross-entropy for classes.
  WeightStart init = WeightStart::glorot;    ///< The first weights.
  DescentOptions descent{};                  ///< How the loss is minimised.
  std::uint64_t seed = 0;                    ///< Sets the first weights and the order of rows.

  /// Backpropagation as Rumelhart, Hinton and Williams (1986) are taught: sigmoid units, squared
  /// error, small first weights, and a step at a constant rate after each row.
  static MlpOptions textbook(std::vector<Index> hidden, double rate = 0.3);
};

/// A multilayer perceptron, for classes or numbers.
class Mlp final : public Model {
 public:
  /// What its constructor takes.
  using Options = MlpOptions;
  /// A model that is yet to be trained.
  explicit Mlp(Options options = {}, DataOptions data = {});

  /// "mlp".
  [[nodiscard]] std::string kind() const override { return "mlp"; }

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
