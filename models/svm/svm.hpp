#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/svm/kernels.hpp>

namespace weft {

/// An SVM's kernel.
enum class KernelKind : std::uint8_t {
  linear,  ///< `linear_kernel`.
  poly,    ///< `polynomial_kernel`.
  rbf,     ///< `gaussian_kernel`.
  custom,  ///< SvmOptions::custom.
};

/// The options of Svm.
struct SvmOptions {
  KernelKind kernel = KernelKind::rbf;  ///< Gaussian by default.
  /// For KernelKind::custom. A file cannot hold it, so read such a model back with `restore`.
  SvmKernel custom{};
  double cost = 1;  ///< The bound on a multiplier.
  /// By default 1 / (features x the variance of all scaled inputs).
  std::optional<double> gamma{};
  std::optional<Index> degree{};   ///< For a polynomial; 3 by default.
  std::optional<double> offset{};  ///< For a polynomial; 0 by default.
  /// "balanced", or factors on the cost such as "bad=5,good=1".
  std::string class_weights{};
  /// The most for each pair of classes; by default 100 for each of its rows, and at least a
  /// million.
  std::optional<Index> iterations{};
  /// Megabytes of kernel rows, for all threads together.
  Index cache = 200;
};

/// A soft-margin support vector machine (Cortes and Vapnik 1995), with one for each pair of
/// classes.
class Svm final : public Model {
 public:
  /// What its constructor takes.
  using Options = SvmOptions;
  /// A model that is yet to be trained.
  explicit Svm(Options options = {}, DataOptions data = {});

  /// "svm".
  [[nodiscard]] std::string kind() const override { return "svm"; }
  /// "support_vectors", and the "kkt_gap" that is left.
  [[nodiscard]] std::map<std::string, double> facts() const override;

  /// [vectors, features] in the table's own units, class by class.
  [[nodiscard]] Tensor support_vectors() const;
  /// Their positions among the training rows that have a target.
  [[nodiscard]] std::vector<std::int32_t> support_rows() const {
    return trained()["rows"].to_vector<std::int32_t>();
  }
  /// [vectors, classes]: each vector's lambda in the machine of its class against each other.
  [[nodiscard]] Tensor multipliers() const { return trained()["multipliers"].clone(); }

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override { return {Task::classify}; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  [[nodiscard]] SvmKernel kernel(double gamma) const;

  Options options_;
};

}  // namespace weft
