#pragma once

#include <weft/io/table.hpp>

#include <optional>

namespace weft {

enum class Task : std::uint8_t { classify, regress, cluster };
enum class Scaling : std::uint8_t { standard, range, none };

std::string to_string(Task task);

/// How one column becomes numbers.
struct Field {
  std::string name{};
  /// A categorical column's values, sorted, and how many training rows had each. A last, empty
  /// level stands for a missing value.
  std::vector<std::string> levels{};
  std::vector<Index> counts{};
  /// A number x becomes (x - centre) * factor. A constant input has a factor of 0.
  double centre = 0;
  double factor = 1;
  /// Over the training rows. The mean takes the place of a missing number.
  double mean = 0;
  double deviation = 0;
  /// Whether the levels were read as numbers, and so may be spelled in other ways.
  bool from_numbers = false;
  /// The currency sign or "%" that the numbers had.
  std::string unit{};
  /// If the numbers repeated only a few values: each of them, and how many training rows had it.
  std::vector<std::pair<double, Index>> values{};
  /// If outliers dwarf the other numbers: how far apart those others typically are. Otherwise 0.
  double inner_spread = 0;

  [[nodiscard]] bool is_categorical() const { return !levels.empty(); }
  /// One input for a number or for two levels, or else one for each level.
  [[nodiscard]] Index width() const { return levels.size() > 2 ? std::ssize(levels) : 1; }
  [[nodiscard]] double scaled(double x) const { return factor == 0 ? 0 : (x - centre) * factor; }
  [[nodiscard]] double unscaled(double z) const {
    return factor == 0 ? centre : z / factor + centre;
  }
};

/// How a table becomes a model's inputs and targets.
struct Schema {
  Task task = Task::classify;
  std::vector<Field> inputs{};
  /// One categorical field for classes, numeric ones for regression, and for clusters at most one
  /// categorical field, which only labels the units.
  std::vector<Field> targets{};
  /// The further marks of missing values that the table was read with.
  std::vector<std::string> missing_marks{};
  /// The columns that were left out for having no values.
  std::vector<std::string> empty_columns{};

  /// The number of inputs after encoding.
  [[nodiscard]] Index width() const;
  /// A numeric field for each of those, with names such as "age" and "colour=red".
  [[nodiscard]] std::vector<Field> features() const;
  [[nodiscard]] bool has_labels() const { return !targets.empty() && targets[0].is_categorical(); }
  [[nodiscard]] const std::vector<std::string>& labels() const { return targets.at(0).levels; }
  /// The number of classes, or of numeric targets.
  [[nodiscard]] Index outputs() const {
    return has_labels() ? std::ssize(labels()) : std::ssize(targets);
  }
};

/// Which columns to learn from, and how to prepare them. An entry may list several, as "a,b" does,
/// unless a column has that name.
struct DataOptions {
  /// By default the last column, or none for a model that clusters.
  std::vector<std::string> target{};
  std::vector<std::string> ignore{};
  /// Columns whose numbers are only names.
  std::vector<std::string> categorical{};
  /// By default text, and whole numbers with few different values, are classes.
  std::optional<Task> task{};
  Scaling scale = Scaling::standard;
  /// Columns to learn from although they look like row numbers or identifiers.
  std::vector<std::string> use{};
};

/// Chooses the task and the columns, and measures them on the rows that have a target.
Schema infer_schema(const Table& table, const DataOptions& options, Notices& notices);

}  // namespace weft

template <>
struct fmt::formatter<weft::Task> : weft::ToStringFormatter {};
