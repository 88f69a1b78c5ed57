#pragma once

#include <weft/io/tables/read_table.hpp>
#include <weft/models/interface/learner.hpp>
#include <weft/models/interface/scores.hpp>

#include <memory>

namespace weft {

namespace detail {
class Predictor;
}

/// What `Model::fit` tells of a run.
struct FitReport {
  /// Its time covers initialising, compiling and training.
  Summary summary;
  /// On the training rows. Its notices tell what was left out.
  Scores train;
};

/// A learner together with the preparation of its table. Many threads may use the const members at
/// once. A fit that throws leaves the model as it was.
class Model {
 public:
  virtual ~Model();
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  /// A built-in learner by its name on the command line.
  static std::unique_ptr<Model> make(const std::string& kind, const Settings& settings = {},
                                     const DataOptions& data = {});
  /// Reads a file that a built-in learner saved.
  static std::unique_ptr<Model> load(const std::string& path);

  /// Its name in model files and on the command line, such as "mlp".
  [[nodiscard]] virtual std::string kind() const = 0;

  /// Trains from the start. Move the table in to free it as it is encoded.
  FitReport fit(Table table, const FitControl& control = {});
  /// Trains on, with the same preparation. The epochs count those that have run.
  FitReport resume(Table table, const FitControl& control = {});

  /// "prediction", then "p_LABEL" for each class if there are probabilities, and on request what
  /// else the learner can tell of each row.
  [[nodiscard]] Table predict(Table table, bool with_details = false) const;
  /// [rows, classes], with the classes in the order of `schema().labels()`.
  [[nodiscard]] Tensor probabilities(Table table) const;
  /// Scores the model on rows that have the target.
  [[nodiscard]] Scores evaluate(Table table) const;
  /// What the model is and what it has learned, for people.
  [[nodiscard]] std::string describe() const;

  /// Numbers that describe what was learned, such as an SVM's "support_vectors".
  [[nodiscard]] virtual std::map<std::string, double> facts() const { return {}; }

  /// Writes a model file, whole or not at all.
  void save(const std::string& path) const;
  /// Takes the contents of a file that a model of this kind saved.
  void restore(const std::string& path);

  /// Changes an option. Once there is a trained model to resume, only "epochs" can change.
  void set(const std::string& name, const std::string& text);
  /// Every option as text. Throws a SettingError if one is out of range.
  [[nodiscard]] Settings settings();
  /// Every option with its range and its help. The rows refer to this model's members.
  [[nodiscard]] std::vector<Setting> setting_table();
  /// `options`, plus which columns this model needs as text and as numbers, and its marks of
  /// missing values.
  [[nodiscard]] ReadOptions read_options(ReadOptions options = {}) const;

  /// Whether it has been fitted, loaded or restored.
  [[nodiscard]] bool is_trained() const { return predictor_ != nullptr; }
  /// Throws if the model is not trained.
  [[nodiscard]] const Trained& trained() const;
  /// How it prepares a table. Throws if the model is not trained.
  [[nodiscard]] const Schema& schema() const { return trained().schema; }
  /// Builds the trained model on `x`, scaled inputs [batch, features], which may be any node of
  /// any graph. Its weights are copies. If their names are taken, they start with the model's kind.
  [[nodiscard]] Outputs outputs(const Traced& x) const;

 protected:
  /// `seed` reaches the learner as `Training::seed`.
  Model(DataOptions data, std::uint64_t seed);

  /// The learner's options, bound to its members.
  virtual std::vector<Setting> own_settings() = 0;
  /// The tasks that it can do.
  [[nodiscard]] virtual std::vector<Task> tasks() const { return {Task::classify, Task::regress}; }
  /// Whether `train` works on sharded data.
  [[nodiscard]] virtual bool can_be_distributed() const { return false; }
  /// Trains on encoded rows. It changes no member, so a throw leaves the model as it was.
  [[nodiscard]] virtual Learned train(const Training& training) const = 0;
  /// The prediction graph. `y` is for measures and details.
  [[nodiscard]] virtual Outputs build(const Trained& trained, const Value& x,
                                      const Value& y) const = 0;
  /// What `describe` ends with.
  [[nodiscard]] virtual std::string describe_learned(const Trained& /*trained*/) const {
    return "";
  }

 private:
  void require_ranks_to_agree(const Shard& shard, const Trained* earlier);
  FitReport run(Schema schema, Table table, FitControl control, const Trained* earlier,
                Notices notices);
  [[nodiscard]] std::shared_ptr<const detail::Predictor> compile_predictor(
      const Trained& trained) const;
  void adopt(const std::string& path, Trained trained);

  DataOptions data_;
  Index seed_;
  Trained trained_;
  std::shared_ptr<const detail::Predictor> predictor_;
};

}  // namespace weft
