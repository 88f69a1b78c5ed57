#pragma once

#include <weft/models/model.hpp>
#include <weft/models/prototypes/starts.hpp>

namespace weft {

enum class Covariance : std::uint8_t { full, diagonal };

struct GmmOptions {
  Index clusters = 8;
  /// By default full for up to 64 features, and diagonal beyond.
  std::optional<Covariance> covariance{};
  CentreStart init = CentreStart::kmeans_plus_plus;
  Index restarts = 4;
  /// Exactly this many cycles are run. By default it stops once they gain little.
  std::optional<Index> epochs{};
  std::uint64_t seed = 0;
};

/// A Gaussian mixture, for clustering.
class Gmm final : public Model {
 public:
  using Options = GmmOptions;
  explicit Gmm(const Options& options = {}, DataOptions data = {});

  [[nodiscard]] std::string kind() const override { return "gmm"; }
  /// "bic".
  [[nodiscard]] std::map<std::string, double> facts() const override;
  [[nodiscard]] std::vector<double> shares() const {
    return trained()["shares"].to_vector<double>();
  }
  /// [clusters, features], in the table's own units.
  [[nodiscard]] Tensor means() const;

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override { return {Task::cluster}; }
  [[nodiscard]] bool can_be_distributed() const override { return true; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  [[nodiscard]] bool is_full(const Schema& columns) const;

  Options options_;
};

}  // namespace weft
