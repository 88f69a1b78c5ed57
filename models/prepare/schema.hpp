#pragma once

#include <weft/io/tables/table.hpp>

#include <optional>

namespace weft {

/// What a model predicts.
enum class Task : std::uint8_t {
  classify,  ///< A class.
  regress,   ///< One or more numbers.
  cluster,   ///< Which of its units a row is closest to.
};
/// How numbers are scaled.
enum class Scaling : std::uint8_t {
  standard,  ///< To a mean of 0 and a deviation of 1.
  range,     ///< To run from -1 to 1.
  none,      ///< Not at all.
};

/// "classify", "regress" or "cluster".
std::string to_string(Task task);

/// How one column becomes numbers.
struct Field {
  std::string name{};  ///< The column's.
  /// A categorical column's values, sorted. A last, empty one stands for a missing value.
  std::vector<std::string> levels{};
  std::vector<Index> counts{};  ///< How many training rows had each level.
  double centre = 0;            ///< A number x becomes (x - centre) * factor.
  double factor = 1;            ///< 0 for a constant input.
  /// Over the training rows. The mean takes the place of a missing number.
  double mean = 0;
  double deviation = 0;  ///< The standard deviation over the training rows.
  /// Whether the levels were read as numbers, and so may be spelled in other ways.
  bool from_numbers = false;
  /// The currency sign or "%" that the numbers had.
  std::string unit{};
  /// If the numbers repeated only a few values: each of them, and how many training rows had it.
  std::vector<std::pair<double, Index>> values{};
  /// If outliers dwarf the other numbers: how far apart those others typically are. Otherwise 0.
  double inner_spread = 0;

  /// Whether it has levels.
  [[nodiscard]] bool is_categorical() const { return !levels.empty(); }
  /// One input for a number or for two levels, or else one for each level.
  [[nodiscard]] Index width() const { return levels.size() > 2 ? std::ssize(levels) : 1; }
  /// A number of the table as a model sees it.
  [[nodiscard]] double scaled(double x) const { return factor == 0 ? 0 : (x - centre) * factor; }
  /// The reverse.
  [[nodiscard]] double unscaled(double z) const {
    return factor == 0 ? centre : z / factor + centre;
  }
};

/// How a table becomes a model's inputs and targets.
struct Schema {
  Task task = Task::classify;   ///< What is predicted.
  std::vector<Field> inputs{};  ///< In the order of the encoded features.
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
  /// Whether the target is categorical.
  [[nodiscard]] bool has_labels() const { return !targets.empty() && targets[0].is_categorical(); }
  /// The classes, sorted.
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
  std::vector<std::string> ignore{};  ///< Columns to leave out.
  /// Columns whose numbers are only names.
  std::vector<std::string> categorical{};
  /// By default text, and whole numbers with few different values, are classes.
  std::optional<Task> task{};
  Scaling scale = Scaling::standard;  ///< How numbers are scaled.
  /// Columns to learn from although they look like row numbers or identifiers.
  std::vector<std::string> use{};
};

/// Chooses the task and the columns, and measures them on the rows that have a target.
Schema infer_schema(const Table& table, const DataOptions& options, Notices& notices);

}  // namespace weft

template <>
struct fmt::formatter<weft::Task> : weft::detail::ToStringFormatter {};
