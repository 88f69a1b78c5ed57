#pragma once

#include <weft/models/interface/model.hpp>

namespace weft {

/// How prototypes move.
enum class LvqRule : std::uint8_t {
  lvq1,    ///< By Codebook::lvq1.
  olvq1,   ///< By Codebook::olvq1.
  lvq2_1,  ///< By Codebook::lvq3, with an epsilon of 0.
  lvq3,    ///< By Codebook::lvq3.
  glvq,    ///< Down the slope of Codebook::glvq_loss.
  gmlvq,   ///< The same, under a metric that is learned too.
};

/// The options of Lvq.
struct LvqOptions {
  /// For each class, or fewer if it has fewer different rows.
  Index prototypes = 4;
  LvqRule rule = LvqRule::gmlvq;  ///< How the prototypes move.
  /// 20 by default, but 5 for LVQ2.1, which drifts; for GLVQ and GMLVQ, 30 and at least 2,000
  /// steps.
  std::optional<Index> epochs{};
  /// 0.03 by default, 0.3 for OLVQ1, and 0.01 for the Adam of GLVQ and GMLVQ.
  std::optional<double> rate{};
  /// For GLVQ and GMLVQ; 64 by default.
  std::optional<Index> batch{};
  std::uint64_t seed = 0;  ///< Sets the start and the order of rows.
};

/// Learning vector quantisation: a row has the class of its nearest prototype. GMLVQ (Schneider,
/// Biehl and Hammer 2009) also learns the metric |(x - w) omega|^2.
class Lvq final : public Model {
 public:
  /// What its constructor takes.
  using Options = LvqOptions;
  /// A model that is yet to be trained.
  explicit Lvq(const Options& options = {}, DataOptions data = {});

  /// "lvq".
  [[nodiscard]] std::string kind() const override { return "lvq"; }
  /// Starts from the units of a trained SOM over the same columns, instead of from k-means.
  void start_from(const Model& map);

  /// [prototypes, features], in the table's own units.
  [[nodiscard]] Tensor prototypes() const;
  /// Each prototype's position in `schema().labels()`.
  [[nodiscard]] std::vector<std::int32_t> classes() const {
    return trained()["classes"].to_vector<std::int32_t>();
  }
  /// How much each feature counts in the metric. They sum to 1, and are equal unless it is GMLVQ.
  [[nodiscard]] std::vector<double> relevances() const;

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override { return {Task::classify}; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  Options options_;
  std::optional<Trained> map_;
};

}  // namespace weft
