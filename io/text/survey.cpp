#include <weft/io/text/cells.hpp>
#include <weft/io/text/survey.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace weft {
namespace {

using Texts = std::vector<std::string_view>;

bool has(std::string_view cell, char mark) { return cell.find(mark) != std::string_view::npos; }

std::size_t variety(const Texts& cells) { return std::set(cells.begin(), cells.end()).size(); }

/// The cells of a column that are not missing, by kind.
struct Survey {
  Survey(Records rows, std::size_t column, const MissingMarks& marks) {
    for (const SampledRecord& row : rows) {
      const std::string_view cell = row.cell(column);
      if (is_missing_mark(cell) || marks.is_named(cell)) continue;
      if (is_number(cell)) {
        numbers.push_back(cell);
      } else {
        // A mark such as "None" is as often a category, so it counts as a word.
        const bool is_sign =
            is_gap_mark(cell) && std::isalpha(static_cast<unsigned char>(cell[0])) == 0;
        (is_sign && !marks.is_literal(cell) ? gaps : words).push_back(cell);
      }
    }
  }

  [[nodiscard]] Holds holds() const {
    if (numbers.empty()) return words.empty() ? Holds::unknown : Holds::text;
    // Codes that a double would round, and flags such as 1 and "-", would become one value.
    if (2 * std::ranges::count_if(numbers, is_long_integer) > std::ssize(numbers))
      return Holds::text;
    if (!gaps.empty() && numbers.size() > 1 && variety(numbers) == 1) return Holds::text;
    // A few numbers and a word that is as common as one of them, as in 2, 3, 4 and "5more", are
    // grades.
    const bool are_grades = words.size() >= 5 * variety(words) &&
                            4 * words.size() >= numbers.size() && !words.empty() &&
                            variety(numbers) <= 10;
    if (are_grades || minuses_are_labels()) return Holds::text;
    const bool numeric = numbers.size() >= words.size() ||
                         variety(numbers) > std::max<std::size_t>(10, 3 * variety(words));
    return numeric ? Holds::numbers : Holds::text;
  }

  /// As in the marks 1, 1- and 2, or the ages "18-" and "19-64". A ledger's amounts are longer.
  [[nodiscard]] bool minuses_are_labels() const {
    const auto longest = [&](bool with_minus) {
      std::size_t size = 0;
      for (const std::string_view cell : numbers)
        size = std::max(size, cell.ends_with('-') == with_minus ? cell.size() : 0);
      return size;
    };
    const std::size_t minus = longest(true);
    return words.empty() ? minus == 2 && longest(false) <= 1 : minus == 2 || minus == 3;
  }

  Texts numbers;
  Texts gaps;
  Texts words;
};

/// What the numbers of a column show about its points and commas.
struct Evidence {
  Evidence() = default;
  explicit Evidence(const Texts& numbers) {
    for (const std::string_view cell : numbers) {
      if (!has(cell, '.') && !has(cell, ',')) {
        wholes.push_back(cell);
        continue;
      }
      const std::optional<Number> by_point = parse_number(cell, '.');
      const std::optional<Number> by_comma = parse_number(cell, ',');
      if (by_point && by_comma) continue;
      large += std::abs((by_point ? *by_point : *by_comma).value) >= 100 ? 1 : 0;
      points += by_point ? 1 : 0;
      shows_grouping = shows_grouping || has(cell, by_point ? ',' : '.');
      if (!by_point) with_comma.push_back(cell);
    }
  }

  /// Among 932.5 and its like, 1,040 is no 1.04.
  [[nodiscard]] Doubt doubt_about_groups() const {
    return shows_grouping || 2 * large > points + commas() ? Doubt::none : Doubt::grouping;
  }

  [[nodiscard]] bool has_hundreds() const {
    return std::ranges::any_of(wholes, [](std::string_view cell) { return cell.size() == 3; });
  }

  /// Whether "1,2" could be two of the whole numbers, as in answers with several choices.
  [[nodiscard]] bool commas_may_list(bool are_unexpected) const {
    const std::set known(wholes.begin(), wholes.end());
    const auto is_pair = [&](std::string_view cell) {
      const std::string_view before = cell.substr(0, cell.find(','));
      const std::string_view after = cell.substr(std::min(before.size() + 1, cell.size()));
      if (known.contains(before) && known.contains(after) && before != after) return true;
      const bool are_counts = cell.find_first_not_of("0123456789,") == std::string_view::npos &&
                              !before.empty() && !after.empty() && before[0] != '0' &&
                              after[0] != '0';
      return are_unexpected && are_counts && wholes.size() >= with_comma.size();
    };
    const auto is_half = [](std::string_view cell) { return cell.ends_with(",5"); };
    return (are_unexpected || !std::ranges::all_of(with_comma, is_half)) && !with_comma.empty() &&
           std::ranges::all_of(with_comma, is_pair);
  }

  /// How many numbers can be read with only this decimal mark.
  [[nodiscard]] Index commas() const { return std::ssize(with_comma); }
  Index points = 0;
  /// How many of those are 100 or more.
  Index large = 0;
  /// Whether one of those has thousands grouped by the other mark.
  bool shows_grouping = false;
  Texts wholes;
  Texts with_comma;
};

/// What all columns together show.
struct Custom {
  char separator;
  bool is_one_column;
  bool has_points = false;
  bool has_commas = false;
  bool has_sure_commas = false;
  bool shows_grouping = false;

  [[nodiscard]] bool expects_no_commas() const { return separator == ',' || has_points; }
};

/// A column's own numbers decide, or else those of the others, or else the separator.
std::pair<char, Doubt> decimal_mark_of(const Evidence& own, const Custom& all) {
  if (own.commas() > own.points) {
    if (!all.has_sure_commas && own.commas_may_list(all.expects_no_commas()))
      return {',', Doubt::list};
    return {',', own.doubt_about_groups()};
  }
  if (own.points > 0) return {'.', own.doubt_about_groups()};
  if (all.has_points && !all.has_commas) return {'.', Doubt::none};
  if (all.has_commas && !all.has_points)
    return {',', all.shows_grouping || own.has_hundreds() ? Doubt::none : Doubt::grouping};
  // A single column has no separator to go by, and 987 above 1.024 suggests thousands.
  const bool implies_points = (all.separator == ',' || all.separator == ' ') && !all.has_commas &&
                              !(all.is_one_column && own.has_hundreds());
  return {all.separator == ';' ? ',' : '.', implies_points ? Doubt::none : Doubt::decimal_mark};
}

}  // namespace

Holds what_column_holds(Records rows, std::size_t column, const MissingMarks& marks) {
  return Survey(rows, column, marks).holds();
}

std::vector<ColumnPlan> plan_columns(Records rows, std::size_t width, char separator,
                                     const ReadOptions& options) {
  const MissingMarks marks(options);
  std::vector<ColumnPlan> plans(width);
  std::vector<Evidence> evidence(width);
  Custom all{separator, width == 1};
  for (std::size_t i = 0; i < width; ++i) {
    const Survey survey(rows, i, marks);
    plans[i].holds = survey.holds();
    if (plans[i].holds == Holds::numbers) evidence[i] = Evidence(survey.numbers);
    all.has_points = all.has_points || evidence[i].points > 0;
    all.has_commas = all.has_commas || evidence[i].commas() > 0;
    all.shows_grouping = all.shows_grouping || evidence[i].shows_grouping;
  }
  all.has_sure_commas = std::ranges::any_of(evidence, [&](const Evidence& own) {
    return own.commas() > own.points && !own.commas_may_list(all.expects_no_commas());
  });
  for (std::size_t i = 0; i < width; ++i) {
    std::tie(plans[i].decimal_mark, plans[i].doubt) =
        options.decimal_mark ? std::pair(*options.decimal_mark, Doubt::none)
                             : decimal_mark_of(evidence[i], all);
  }
  return plans;
}

}  // namespace weft
