#pragma once

// What passes between the Model base and a learner that implements it.

#include <weft/io/variables.hpp>
#include <weft/models/prepare/encode.hpp>
#include <weft/models/settings.hpp>
#include <weft/models/training/fit.hpp>

namespace weft {

/// All that a trained model is, and so all that its file holds.
struct Trained {
  Settings settings{};
  Schema schema{};
  /// The number of training rows.
  Index rows = 0;
  /// Theirs, or 0 if it is not known.
  Index fingerprint = 0;
  /// The weights, and whatever else is needed to resume.
  Tensors tensors{};
  Summary summary{};

  /// Throws if there is no such tensor.
  [[nodiscard]] const Tensor& operator[](const std::string& name) const;
  /// The same for a tensor of class numbers, which are checked: none may be below `least`.
  [[nodiscard]] const Tensor& labels(const std::string& name, Index least = 0) const;
};

/// How a caller follows and ends training.
struct FitControl {
  EpochCallback on_epoch{};
  const InterruptFlag* interrupt = nullptr;
  /// Then a learner that holds rows out takes the last ones.
  bool rows_in_time_order = false;
};

struct Training {
  const Dataset& data;
  const Schema& schema;
  std::uint64_t seed;
  const FitControl& control;
  /// The run to go on from, or null.
  const Trained* earlier;
  Notices& notices;
  /// Whether `earlier` was trained on rows other than `data`.
  bool on_other_rows = false;

  /// New inputs of a graph, for `data.x` and `data.y`. They distribute it if the data is sharded.
  [[nodiscard]] Value x(Graph graph) const;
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

struct Learned {
  Tensors tensors;
  Summary summary;
};

/// A number for each row, whose mean or sum is a score.
struct Measure {
  std::string name;
  Value rows;
  bool summed = false;
};

/// Extra columns of a prediction: a name for each column of `rows`, which is [batch, columns].
struct Detail {
  std::vector<std::string> names;
  Value rows;
};

/// What a model computes from scaled inputs.
struct Outputs {
  /// A class or a unit as i32 [batch], or scaled targets [batch, targets].
  Value prediction{};
  /// [batch, classes], if the model has probabilities.
  Value log_probabilities{};
  /// [batch, units], for a model that clusters: the higher, the closer.
  Value closeness{};
  /// These two may depend on the targets.
  std::vector<Measure> measures{};
  std::vector<Detail> details{};
};

/// Throws a SettingError if a learner would need more numbers than is sensible.
void require_model_size(double numbers, std::string_view remedy);

}  // namespace weft
