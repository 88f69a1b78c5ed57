#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/prototypes/centre_start.hpp>

namespace weft {

/// The options of KMeans.
struct KMeansOptions {
  Index clusters = 8;                                ///< How many centres.
  CentreStart init = CentreStart::kmeans_plus_plus;  ///< How the first ones are chosen.
  Index restarts = 4;                                ///< The best of this many runs is kept.
  /// Exactly this many iterations are run. By default it stops once nothing changes.
  std::optional<Index> epochs{};
  std::uint64_t seed = 0;  ///< Sets the starts.
};

/// Lloyd's algorithm.
class KMeans final : public Model {
 public:
  /// What its constructor takes.
  using Options = KMeansOptions;
  /// A model that is yet to be trained.
  explicit KMeans(const Options& options = {}, DataOptions data = {});

  /// "kmeans".
  [[nodiscard]] std::string kind() const override { return "kmeans"; }
  /// [clusters, features], in the table's own units.
  [[nodiscard]] Tensor centres() const;

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override { return {Task::cluster}; }
  [[nodiscard]] bool can_be_distributed() const override { return true; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  Options options_;
};

/// One iteration on all rows. An empty cluster moves to the row that is farthest from its centre,
/// and the scalar variable `reseeds` counts how often.
struct LloydStep {
  /// For rows x [batch, features] and a variable of centres [clusters, features].
  LloydStep(const Traced& x, const Value& centres, const Value& reseeds);

  /// The mean squared distance to the nearest centre.
  Value loss;
  Value counts;     ///< The rows that each centre wins.
  Updates updates;  ///< Each centre moves to the mean of its rows.
};

}  // namespace weft
