#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/interface/learner.hpp>
#include <weft/models/interface/scores.hpp>
#include <weft/models/prepare/rows_in_parts.hpp>

namespace weft::detail {

/// The compiled programs of a trained model, run over encoded rows a part at a time.
class Predictor {
 public:
  /// `outputs` depend on the inputs `x` and `y`.
  Predictor(const Trained& trained, const Value& x, const Value& y, const Outputs& outputs);

  [[nodiscard]] Table predict(const RowsInParts& data, bool with_details) const;
  [[nodiscard]] Tensor probabilities(const RowsInParts& data) const;
  [[nodiscard]] Scores score(const RowsInParts& data) const;
  /// For clusters: the commonest label among the rows that each unit wins, or -1.
  [[nodiscard]] Tensor label_units(const RowsInParts& data) const;

 private:
  /// Calls `visit` with each part of the rows and the values that it gives.
  void for_each_part(
      const Program& program, const RowsInParts& data,
      const std::function<void(const Dataset&, const std::vector<Tensor>&)>& visit) const;
  /// Each column of each output, over all rows.
  [[nodiscard]] std::vector<std::vector<double>> columns(const Program& program,
                                                         const RowsInParts& data) const;
  void add_details(const RowsInParts& data, Table& table) const;
  [[nodiscard]] bool needs_targets(const Value& value) const;

  Schema schema_;
  Value y_;
  Outputs outputs_;
  /// The predicted class, or the label of the closest unit that has one.
  Value label_;
  Program predict_;
  Program score_;
  Program details_;
};

}  // namespace weft::detail
