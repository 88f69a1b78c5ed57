#pragma once

#include <weft/models/interface/scores.hpp>
#include <weft/models/prepare/schema.hpp>

namespace weft {

/// Gathers Scores from one batch of predictions after another.
class Scorer {
 public:
  explicit Scorer(const Schema& schema);

  /// A label of -1, unknown to the model, counts as a mistake. `log_probabilities` may be empty.
  void add_labels(const Tensor& truth, const Tensor& predicted, const Tensor& log_probabilities);
  /// Both are scaled, [rows, targets].
  void add_numbers(const Tensor& truth, const Tensor& predicted);

  void add_other_ranks(const Ranks& ranks);

  [[nodiscard]] Scores scores() const;

 private:
  struct Sums {
    double error_squares = 0;
    double baseline_squares = 0;
    double baseline_errors = 0;
  };

  void score_labels(Scores& scores) const;
  void score_numbers(Scores& scores) const;

  const Schema* schema_;
  Index rows_ = 0;
  std::vector<std::vector<Index>> confusion_;
  Index unknown_ = 0;
  std::optional<double> log_loss_;
  std::vector<Sums> sums_;
};

}  // namespace weft
