#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/prototypes/map_rules.hpp>

namespace weft {

/// How a map is trained.
enum class SomFit : std::uint8_t {
  batch_map,  ///< On all rows at once.
  online,     ///< Row by row.
};
/// A map's first units.
enum class SomStart : std::uint8_t {
  pca,     ///< A sheet on the two principal components.
  random,  ///< Rows drawn at random.
};

/// The options of Som.
struct SomOptions {
  /// Rows, then columns.
  std::vector<Index> grid{10, 10};
  Lattice lattice = Lattice::square;                   ///< Square or hexagonal.
  Neighborhood neighborhood = Neighborhood::gaussian;  ///< How a winner draws others along.
  /// Batch by default, but online for a Mexican hat.
  std::optional<SomFit> fit{};
  SomStart init = SomStart::pca;  ///< The first units.
  Index epochs = 50;              ///< Exactly this many are run.
  /// Online, it falls from this in a straight line; 0.1 by default.
  std::optional<double> rate{};
  /// It shrinks from this by a constant factor; a third of the longer side by default.
  std::optional<double> radius{};
  std::uint64_t seed = 0;  ///< Sets the start and the order of rows.
};

/// A self-organising map.
class Som final : public Model {
 public:
  /// What its constructor takes.
  using Options = SomOptions;
  /// A model that is yet to be trained.
  explicit Som(Options options = {}, DataOptions data = {});

  /// "som".
  [[nodiscard]] std::string kind() const override { return "som"; }
  /// The map's layout.
  [[nodiscard]] MapGrid grid() const;
  /// [units, features], in the table's own units.
  [[nodiscard]] Tensor prototypes() const;

  /// [rows, columns]: each unit's mean distance to its neighbours, in scaled inputs.
  [[nodiscard]] Tensor u_matrix() const;
  /// [rows, columns]: the training rows that each unit wins.
  [[nodiscard]] Tensor hits() const;
  /// [rows, columns]: one feature of the prototypes.
  [[nodiscard]] Tensor component_plane(Index feature) const;
  /// [rows, columns]: each unit's position in `schema().labels()`, or -1 if it won no labelled row.
  [[nodiscard]] Tensor unit_labels() const;

 private:
  std::vector<Setting> own_settings() override;
  [[nodiscard]] std::vector<Task> tasks() const override { return {Task::cluster}; }
  [[nodiscard]] bool can_be_distributed() const override { return true; }
  [[nodiscard]] Learned train(const Training& training) const override;
  [[nodiscard]] Outputs build(const Trained& trained, const Value& x,
                              const Value& y) const override;
  [[nodiscard]] std::string describe_learned(const Trained& trained) const override;

  [[nodiscard]] Tensor first_prototypes(const Training& training) const;
  [[nodiscard]] Tensor on_grid(const Tensor& per_unit) const;

  Options options_;
};

}  // namespace weft
