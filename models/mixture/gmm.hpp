#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/prototypes/centre_start.hpp>

namespace weft {

/// The shape of each cluster.
enum class Covariance : std::uint8_t {
  full,      ///< Any ellipsoid.
  diagonal,  ///< One along the axes.
};

/// The options of Gmm.
struct GmmOptions {
  Index clusters = 8;  ///< How many Gaussians.
  /// By default full for up to 64 features, and diagonal beyond.
  std::optional<Covariance> covariance{};
  CentreStart init = CentreStart::kmeans_plus_plus;  ///< How the first means are chosen.
  Index restarts = 4;                                ///< The best of this many runs is kept.
  /// Exactly this many cycles are run. By default it stops once they gain little.
  std::optional<Index> epochs{};
  std::uint64_t seed = 0;  ///< Sets the starts.
};

/// A Gaussian mixture, for clustering.
class Gmm final : public Model {
 public:
  /// What its constructor takes.
  using Options = GmmOptions;
  /// A model that is yet to be trained.
  explicit Gmm(const Options& options = {}, DataOptions data = {});

  /// "gmm".
  [[nodiscard]] std::string kind() const override { return "gmm"; }
  /// "bic".
  [[nodiscard]] std::map<std::string, double> facts() const override;
  /// Each cluster's part of the training rows.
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
