#pragma once

#include <weft/io/read_table.hpp>
#include <weft/models/learner.hpp>
#include <weft/models/scores.hpp>

#include <memory>

namespace weft {

class Predictor;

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
  static std::unique_ptr<Model> load(const std::string& path);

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
  [[nodiscard]] Scores evaluate(Table table) const;
  /// What the model is and what it has learned, for people.
  [[nodiscard]] std::string describe() const;

  /// Numbers that describe what was learned, such as an SVM's "support_vectors".
  [[nodiscard]] virtual std::map<std::string, double> facts() const { return {}; }

  void save(const std::string& path) const;
  /// Takes the contents of a file that a model of this kind saved.
  void restore(const std::string& path);

  /// Changes an option. Once there is a trained model to resume, only "epochs" can change.
  void set(const std::string& name, const std::string& text);
  [[nodiscard]] Settings settings();
  /// `options`, plus which columns this model needs as text and as numbers, and its marks of
  /// missing values.
  [[nodiscard]] ReadOptions read_options(ReadOptions options = {}) const;

  [[nodiscard]] bool is_trained() const { return predictor_ != nullptr; }
  /// Throws if the model is not trained.
  [[nodiscard]] const Trained& trained() const;
  [[nodiscard]] const Schema& schema() const { return trained().schema; }
  /// Builds the trained model on `x`, scaled inputs [batch, features], which may be any node of
  /// any graph. Its weights are copies. If their names are taken, they start with the model's kind.
  [[nodiscard]] Outputs outputs(const Value& x) const;

 protected:
  Model(DataOptions data, std::uint64_t seed);

  /// The learner's options, bound to its members.
  virtual std::vector<Setting> own_settings() = 0;
  /// The tasks that it can do.
  [[nodiscard]] virtual std::vector<Task> tasks() const { return {Task::classify, Task::regress}; }
  /// Whether `train` works on sharded data.
  [[nodiscard]] virtual bool can_be_distributed() const { return false; }
  [[nodiscard]] virtual Learned train(const Training& training) const = 0;
  /// The prediction graph. `y` is for measures and details.
  [[nodiscard]] virtual Outputs build(const Trained& trained, const Value& x,
                                      const Value& y) const = 0;
  [[nodiscard]] virtual std::string describe_learned(const Trained& /*trained*/) const {
    return "";
  }

 private:
  std::vector<Setting> all_settings();
  void require_ranks_to_agree(const Shard& shard, const Trained* earlier);
  FitReport run(Schema schema, Table table, FitControl control, const Trained* earlier,
                Notices notices);
  [[nodiscard]] std::shared_ptr<const Predictor> compile_predictor(const Trained& trained) const;
  void adopt(const std::string& path, Trained trained);

  DataOptions data_;
  Index seed_;
  Trained trained_;
  std::shared_ptr<const Predictor> predictor_;
};

}  // namespace weft
