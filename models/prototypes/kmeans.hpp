#pragma once

#include <weft/models/model.hpp>
#include <weft/models/prototypes/starts.hpp>

namespace weft {

struct KMeansOptions {
  Index clusters = 8;
  CentreStart init = CentreStart::kmeans_plus_plus;
  Index restarts = 4;
  /// Exactly this many iterations are run. By default it stops once nothing changes.
  std::optional<Index> epochs{};
  std::uint64_t seed = 0;
};

/// Lloyd's algorithm.
class KMeans final : public Model {
 public:
  using Options = KMeansOptions;
  explicit KMeans(const Options& options = {}, DataOptions data = {});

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
  LloydStep(const Value& x, const Value& centres, const Value& reseeds);

  /// The mean squared distance to the nearest centre.
  Value loss;
  Value counts;
  Updates updates;
};

/// The prediction, closeness and quantisation error of units at `prototypes`.
Outputs nearest_unit_outputs(const Value& x, const Value& prototypes);

}  // namespace weft
