#include <weft/io/text/cells.hpp>
#include <weft/io/text/first_row.hpp>
#include <weft/io/text/survey.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace weft {
namespace {

using Numbers = std::vector<double>;

/// More rows would not change the verdict.
constexpr std::size_t most_rows = 2000;

std::optional<double> value_of(std::string_view cell) {
  const std::optional<Number> number = parse_number(cell, parse_number(cell) ? '.' : ',');
  return number ? std::optional(number->value) : std::nullopt;
}

bool is_whole_number(double x) { return x == std::trunc(x); }
bool is_year(double x) { return is_whole_number(x) && x >= 1800 && x <= 2100; }

bool is_monotonic(const Numbers& row) {
  return std::ranges::adjacent_find(row, std::greater_equal()) == row.end() ||
         std::ranges::adjacent_find(row, std::less_equal()) == row.end();
}

bool is_evenly_spaced(const Numbers& row) {
  const auto is_off = [&](double a, double b) {
    return std::abs((b - a) / (row[1] - row[0]) - 1) > 1e-6;
  };
  return row.size() >= 2 && is_monotonic(row) &&
         std::ranges::adjacent_find(row, is_off) == row.end();
}

/// The first row's cells, by how each compares with those below it.
class Likeness {
 public:
  Likeness(Records rows, const MissingMarks& marks)
      : rest_(rows.subspan(1, std::min(rows.size() - 1, most_rows))) {
    std::set<std::string_view> seen;
    for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
      const std::string_view cell = rows[0].cell(column);
      if (cell.empty() || marks.is_named(cell)) continue;
      repeats_a_cell_ = !seen.insert(cell).second || repeats_a_cell_;
      if (what_column_holds(rest_, column, marks) == Holds::text && !is_long_integer(cell)) {
        add_text(cell, column);
      } else if (const std::optional<double> value = value_of(cell)) {
        add_number(*value, column);
        are_digits_ = are_digits_ && cell.find_first_not_of("0123456789") == std::string_view::npos;
        in_exponents_ = in_exponents_ && cell.find_first_of("eE") != std::string_view::npos;
      } else {
        words_ += is_word(cell) ? 1 : 0;
        gaps_ += is_missing_mark(cell) ? 1 : 0;
      }
    }
  }

  [[nodiscard]] FirstRow verdict() const {
    if (numbers_.empty()) return verdict_without_numbers();
    const bool are_in_order = is_monotonic(numbers_);
    if (words_ > 0) {
      // A stray word in a row of data must not turn it into names.
      const bool are_measured = !are_in_order && !std::ranges::all_of(numbers_, is_whole_number);
      return std::ssize(numbers_) > words_ && (are_measured || repeats_a_cell_) ? FirstRow::either
                                                                                : FirstRow::names;
    }
    if (recurring_ > 0 || repeats_a_cell_ || (texts_ == 0 && in_exponents_)) return FirstRow::data;
    const bool may_head_texts =
        texts_ > 0 && (are_digits_ || (are_in_order && numbers_.size() > 2));
    return may_head_texts || strangers_ > 0 || numbers_may_be_names() ? FirstRow::either
                                                                      : FirstRow::data;
  }

 private:
  void add_text(std::string_view cell, std::size_t column) {
    std::map<std::string_view, Index> values;
    for (const SampledRecord& row : rest_) ++values[row.cell(column)];
    const bool recurs =
        values.contains(cell) || (looks_like_date(cell) && looks_like_date(rest_[0].cell(column)));
    ++texts_;
    common_ += values.contains(cell) && values[cell] >= 4 ? 1 : 0;
    recurring_ += recurs ? 1 : 0;
    strangers_ += !recurs && 4 * values.size() <= rest_.size() ? 1 : 0;
  }

  void add_number(double value, std::size_t column) {
    numbers_.push_back(value);
    Numbers below;
    for (const SampledRecord& row : rest_) {
      if (const std::optional<double> other = value_of(row.cell(column))) below.push_back(*other);
    }
    if (below.empty()) return;
    next_numbers_.push_back(below[0]);
    if (numbers_.size() == 1 && below.size() > 1)
      starts_a_grid_ = is_evenly_spaced({value, below[0], below[1]});
    const auto [low, high] = std::ranges::minmax(below);
    const double reach = high - low;
    outliers_ += below.size() >= 4 && (value < low - reach || value > high + reach) ? 1 : 0;
    over_fractions_ +=
        is_whole_number(value) && std::ranges::none_of(below, is_whole_number) ? 1 : 0;
    over_years_ += std::ranges::all_of(below, is_year) ? 1 : 0;
  }

  [[nodiscard]] FirstRow verdict_without_numbers() const {
    if (words_ > 0) return FirstRow::names;
    if (gaps_ > 0) return FirstRow::either;
    if (2 * recurring_ <= texts_ && strangers_ > 0) return FirstRow::names;
    // A few rows cannot show that a name is a stranger among them.
    if (recurring_ == 0 || (2 * recurring_ <= texts_ && rest_.size() < 20))
      return FirstRow::presumably_names;
    return repeats_a_cell_ || common_ == texts_ ? FirstRow::data : FirstRow::either;
  }

  /// As years, wavelengths, identifiers, or the 0, 1, 2 that pandas writes may be.
  [[nodiscard]] bool numbers_may_be_names() const {
    const Index count = std::ssize(numbers_);
    const bool is_even = is_evenly_spaced(numbers_);
    if (std::ranges::all_of(numbers_, is_year) && (is_even || over_years_ < count)) return true;
    if (count == 2 && starts_a_grid_) return false;
    if (is_even && numbers_[0] == 0 && numbers_[1] == 1) return true;
    if (is_even && count > 2 && !is_evenly_spaced(next_numbers_)) return true;
    return 2 * outliers_ > count || (count > 1 && over_fractions_ == count);
  }

  Records rest_;
  /// Above numbers or nothing: numbers, words, and marks of missing values.
  Numbers numbers_;
  Numbers next_numbers_;
  Index words_ = 0;
  Index gaps_ = 0;
  /// Of those numbers: far outside their column's range; whole, above none that is; above years.
  Index outliers_ = 0;
  Index over_fractions_ = 0;
  Index over_years_ = 0;
  /// Above texts: all; those that come again; those that do so often; and those that do not,
  /// although the others do.
  Index texts_ = 0;
  Index recurring_ = 0;
  Index common_ = 0;
  Index strangers_ = 0;
  bool repeats_a_cell_ = false;
  /// The first number and those under it rise evenly; all are written like 1.0e+00, as no name is;
  /// all are bare digits.
  bool starts_a_grid_ = false;
  bool in_exponents_ = true;
  bool are_digits_ = true;
};

}  // namespace

FirstRow judge_first_row(Records rows, const MissingMarks& marks) {
  return Likeness(rows, marks).verdict();
}

}  // namespace weft
