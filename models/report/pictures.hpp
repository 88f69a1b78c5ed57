#pragma once

// Pictures of models and results, each as SVG text. Those that do not apply are empty.

#include <weft/models/report/results.hpp>

namespace weft {

/// The objective in each epoch.
std::string learning_curve(const Model& model);
/// The confusion matrix, shaded by each class's share. With more than 40 classes, it shows the 40
/// with most mistakes.
std::string confusion_picture(const Scores& scores, const std::vector<std::string>& labels);
/// A bar for each candidate's score.
std::string comparison_picture(const Comparison& comparison);
/// The series, the predictions of its held-out values, and the steps ahead.
std::string forecast_picture(const Forecast& forecast);

/// A scatter plot of a sample of `rows`, for each of the first numeric targets.
std::vector<std::string> predicted_against_actual(const Model& model, const Table& rows);
/// The classes or clusters over two numeric inputs, under a sample of `rows`.
std::string decision_regions(const Model& model, const Table& rows);
/// Where each expert of a mixture has the gate's largest weight.
std::string expert_regions(const Model& model, const Table& rows);

/// What is particular to the learner: a map's U-matrix, hits, labels and component planes, LVQ's
/// relevances, or the shares of experts.
std::vector<std::string> learner_pictures(const Model& model);

/// As many rows as a picture can show, drawn from all over the table.
Table sample_for_pictures(const Table& table);

}  // namespace weft
