#pragma once

#include <weft/graph/elements.hpp>
#include <weft/graph/ranks.hpp>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace weft {

class NameFinder;

/// Things that a user should know of, but that are not errors.
using Notices = std::vector<std::string>;

/// At most 20 of them, and then how many more there are.
Notices first_few(Notices notices);

/// A named list of numbers or of texts. It never changes, so copies are cheap.
class Column {
 public:
  enum class Kind : std::uint8_t {
    numbers,
    text,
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

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const std::string& unit() const;

  /// Throws unless it holds numbers.
  [[nodiscard]] Elements<const double> numbers() const;
  /// These two throw unless it holds text.
  [[nodiscard]] Elements<const std::int32_t> codes() const;
  [[nodiscard]] const std::vector<std::string>& levels() const;

  [[nodiscard]] bool is_missing(Index row) const;
  /// Whether it holds numbers, but every one is missing.
  [[nodiscard]] bool is_blank() const;
  /// One value, with a number in its shortest exact form.
  [[nodiscard]] std::string text(Index row) const;
  /// The column with its numbers as text.
  [[nodiscard]] Column as_text() const;
  [[nodiscard]] Column select(std::span<const Index> rows) const;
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
  std::vector<Column> columns{};
  /// What messages call it.
  std::string source = "the table";
  Notices notices{};
  /// The line of the first row that was skipped, between others, for having only empty cells; or 0.
  Index first_empty_row = 0;
  /// If these are one rank's rows of a larger table.
  Shard shard{};
  /// The further marks of missing values that it was read with. A model keeps them.
  std::vector<std::string> missing_marks{};

  /// Throws if the columns differ in length.
  [[nodiscard]] Index rows() const;
  [[nodiscard]] std::vector<std::string> names() const;
  /// The column of this name, or else the only one that differs in case alone, or else null.
  [[nodiscard]] const Column* find(std::string_view name) const;
  /// The same, but throws if there is none.
  [[nodiscard]] const Column& operator[](std::string_view name) const;
  /// Where that column is, by a finder of `names()`, which is quicker for many searches.
  [[nodiscard]] std::size_t position_of(std::string_view name, const NameFinder& finder) const;
  [[nodiscard]] Table select(std::span<const Index> rows) const;
};

/// Columns x1, x2, ... for the elements of each row of `inputs`, and one called "label".
Table to_table(const Tensor& inputs, const Tensor& labels = {});

}  // namespace weft
