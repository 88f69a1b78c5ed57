#pragma once

// What passes between the Model base and a learner that implements it.

#include <weft/io/variables.hpp>
#include <weft/models/interface/settings.hpp>
#include <weft/models/prepare/encode.hpp>
#include <weft/models/training/fit.hpp>

namespace weft {

/// All that a trained model is, and so all that its file holds.
struct Trained {
  Settings settings{};  ///< The learner's options.
  Schema schema{};      ///< How the table was prepared.
  /// The number of training rows.
  Index rows = 0;
  /// A checksum of those rows, or 0 if it is not known.
  Index fingerprint = 0;
  /// The weights, and whatever else is needed to resume.
  Tensors tensors{};
  Summary summary{};  ///< How training went.

  /// Throws if there is no such tensor.
  [[nodiscard]] const Tensor& operator[](const std::string& name) const;
  /// The same for a tensor of class numbers, which are checked: none may be below `least`.
  [[nodiscard]] const Tensor& labels(const std::string& name, Index least = 0) const;
};

/// How a caller follows and ends training.
struct FitControl {
  EpochCallback on_epoch{};                  ///< Called after each epoch.
  const InterruptFlag* interrupt = nullptr;  ///< Ends training after the current step.
  /// Then a learner that holds rows out takes the last ones.
  bool rows_in_time_order = false;
};

/// What a learner is given to train on.
struct Training {
  const Dataset& data;        ///< The encoded rows.
  const Schema& schema;       ///< What their numbers stand for.
  std::uint64_t seed;         ///< For the graph, and for the order of rows.
  const FitControl& control;  ///< The caller's callback and flag.
  /// The run to go on from, or null.
  const Trained* earlier;
  Notices& notices;  ///< Where to add what the user should know.
  /// Whether `earlier` was trained on rows other than `data`.
  bool on_other_rows = false;

  /// A new input of a graph, for `data.x`. It distributes the graph if the data is sharded.
  [[nodiscard]] Value x(Graph graph) const;
  /// The same for `data.y`.
  [[nodiscard]] Value y(Graph graph) const;
  /// Enough rows to choose `count` starting points from.
  [[nodiscard]] Tensor rows_for_a_start(Index count) const;
  /// Puts the earlier run's variables into `graph`, and returns its summary; or an empty summary.
  [[nodiscard]] Summary resume(const Graph& graph) const;
  /// Resumes `graph`, and runs a program of x and y on the data, with this seed and control.
  [[nodiscard]] Summary fit(const Graph& graph, const Program& step, FitOptions options) const;
  /// The steps in some epochs. A `batch_size` of 0 is all rows.
  [[nodiscard]] Index steps(Index epochs, Index batch_size) const;
};

/// What a learner's training gives.
struct Learned {
  Tensors tensors;  ///< The weights, and whatever else is needed to resume.
  Summary summary;  ///< How training went.
};

/// A number for each row, whose mean or sum is a score.
struct Measure {
  std::string name;     ///< Its key in Scores.
  Value rows;           ///< [batch].
  bool summed = false;  ///< Whether the score is the sum, not the mean.
};

/// Extra columns of a prediction: a name for each column of `rows`, which is [batch, columns].
struct Detail {
  std::vector<std::string> names;  ///< One for each column.
  Value rows;                      ///< [batch, columns].
};

/// What a model computes from scaled inputs.
struct Outputs {
  /// A class or a unit as i32 [batch], or scaled targets [batch, targets].
  Value prediction{};
  /// [batch, classes], if the model has probabilities.
  Value log_probabilities{};
  /// [batch, units], for a model that clusters: the higher, the closer.
  Value closeness{};
  /// The learner's own scores. They may depend on the targets.
  std::vector<Measure> measures{};
  /// What `Model::predict` adds on request. They may depend on the targets too.
  std::vector<Detail> details{};
};

}  // namespace weft
