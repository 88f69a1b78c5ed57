#pragma once

#include <weft/graph/elements.hpp>
#include <weft/graph/ranks.hpp>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace weft {

/// Things that a user should know of, but that are not errors.
using Notices = std::vector<std::string>;

/// A named list of numbers or of texts. It never changes, so copies are cheap.
class Column {
 public:
  /// What a column holds.
  enum class Kind : std::uint8_t {
    numbers,    ///< Doubles.
    text,       ///< Codes, and the texts that they stand for.
    faulty,     ///< It could not be read. That is an error only if it is used.
    too_varied  ///< Text with so many different values that they were not kept.
  };

  /// NaN is a missing value. `unit` is the currency sign or "%" that they were written with.
  static Column of_numbers(std::string name, std::vector<double> numbers, std::string unit = "");
  /// An empty text is a missing value.
  static Column of_text(std::string name, const std::vector<std::string>& texts);
  /// Each code is a position in `levels`, or -1 for a missing value.
  static Column of_codes(std::string name, std::vector<std::int32_t> codes,
                         std::vector<std::string> levels);
  /// Any use of its values throws `fault`.
  static Column unusable(std::string name, Index size, Kind kind, std::string fault);

  /// As the header has it.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The number of rows.
  [[nodiscard]] Index size() const { return size_; }
  /// What it holds.
  [[nodiscard]] Kind kind() const { return kind_; }
  /// The currency sign or "%" that its numbers had, if any.
  [[nodiscard]] const std::string& unit() const;

  /// Throws unless it holds numbers.
  [[nodiscard]] Elements<const double> numbers() const;
  /// Each row's position in `levels`, or -1 if it is missing. Throws unless it holds text.
  [[nodiscard]] Elements<const std::int32_t> codes() const;
  /// The different texts. Throws unless it holds text.
  [[nodiscard]] const std::vector<std::string>& levels() const;

  /// Whether a row has no value.
  [[nodiscard]] bool is_missing(Index row) const;
  /// Whether it holds numbers, but every one is missing.
  [[nodiscard]] bool is_blank() const;
  /// One value, with a number in its shortest exact form.
  [[nodiscard]] std::string text(Index row) const;
  /// The column with its numbers as text.
  [[nodiscard]] Column as_text() const;
  /// A column of these rows, in this order.
  [[nodiscard]] Column select(std::span<const Index> rows) const;
  /// Throws its fault, if it could not be read.
  void require_usable() const;

 private:
  struct Values;
  Column(std::string name, Index size, Kind kind, Values values);

  std::string name_;
  Index size_;
  Kind kind_;
  std::shared_ptr<const Values> values_;
};

/// Columns of equal length.
struct Table {
  std::vector<Column> columns{};  ///< In the file's order.
  /// What messages call it.
  std::string source = "the table";
  Notices notices{};  ///< What reading it had to assume.
  /// The line of the first row that was skipped, between others, for having only empty cells; or 0.
  Index first_empty_row = 0;
  /// If these are one rank's rows of a larger table.
  Shard shard{};
  /// The further marks of missing values that it was read with. A model keeps them.
  std::vector<std::string> missing_marks{};

  /// Throws if the columns differ in length.
  [[nodiscard]] Index rows() const;
  /// Those of the columns.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The column of this name, or else the only one that differs in case alone, or else null.
  [[nodiscard]] const Column* find(std::string_view name) const;
  /// The same, but throws if there is none.
  [[nodiscard]] const Column& operator[](std::string_view name) const;
  /// A table of these rows, in this order.
  [[nodiscard]] Table select(std::span<const Index> rows) const;
};

/// Columns x1, x2, ... for the elements of each row of `inputs`, and one called "label".
Table to_table(const Tensor& inputs, const Tensor& labels = {});

}  // namespace weft
