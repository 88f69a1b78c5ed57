#include <weft/io/text/option_names.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>
#include <weft/models/prepare/guesses.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace weft {
namespace {

bool is_whole(double x) { return x == std::trunc(x); }

/// Whether it holds each number from 0 or 1 up to the number of rows once.
bool numbers_the_rows(std::span<const double> numbers) {
  std::vector<bool> seen(numbers.size() + 1);
  for (const double x : numbers) {
    if (!is_whole(x) || x < 0 || x > static_cast<double>(numbers.size()) ||
        seen[static_cast<std::size_t>(x)])
      return false;
    seen[static_cast<std::size_t>(x)] = true;
  }
  return numbers.size() >= 20;
}

}  // namespace

bool looks_like_classes(const Column& column) {
  std::map<double, Index> counts;
  Index rows = 0;
  for (const double x : column.numbers()) {
    if (std::isnan(x)) continue;
    if (!is_whole(x) || counts.size() > 1000) return false;
    ++counts[x];
    ++rows;
  }
  const Index distinct = std::ssize(counts);
  if (distinct <= 2 || (distinct <= 20 && rows >= 3 * distinct)) return true;
  const double first = counts.begin()->first;
  const bool consecutive = (first == 0 || first == 1) &&
                           counts.rbegin()->first - first + 1 == static_cast<double>(distinct);
  return consecutive && std::all_of(counts.begin(), counts.end(), [&](const auto& entry) {
           return entry.second >= std::max<Index>(5, rows / distinct / 2);
         });
}

bool looks_like_identifiers(const Column& column) {
  const std::string name = folded(column.name());
  const std::set<std::string> usual{"id", "index", "row",      "no",        "no.",
                                    "nr", "#",     "rownames", "unnamed 1", "unnamed: 0"};
  // As in "CustomerID", but not in a word that is all capitals, such as "PAID".
  const bool capital_suffix = column.name().ends_with("ID") &&
                              std::isupper(static_cast<unsigned char>(column.name()[1])) == 0;
  const bool named = usual.contains(name) || name.ends_with("_id") || name.ends_with(" id") ||
                     column.name().ends_with("Id") || capital_suffix;
  if (!named || column.size() < 3 ||
      !std::all_of(column.numbers().begin(), column.numbers().end(), is_whole))
    return false;
  std::vector<double> sorted(column.numbers().begin(), column.numbers().end());
  std::sort(sorted.begin(), sorted.end());
  return std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end();
}

bool counts_the_rows(const Column& column) {
  const std::span<const double> numbers = column.numbers();
  if (numbers.size() < 5 || (numbers[0] != 0 && numbers[0] != 1)) return false;
  std::size_t jumps = 0;
  for (std::size_t row = 1; row < numbers.size(); ++row) {
    if (!(numbers[row] > numbers[row - 1]) || !is_whole(numbers[row])) return false;
    jumps += numbers[row] > numbers[row - 1] + 1 ? 1 : 0;
  }
  return 20 * jumps < numbers.size() && numbers.back() < 1.25 * static_cast<double>(numbers.size());
}

void note_odd_levels(const Field& field, bool is_target, Notices& notices) {
  std::map<std::string, std::string> seen;
  std::vector<std::string> lonely;
  for (std::size_t i = 0; i < field.levels.size(); ++i) {
    const std::string& level = field.levels[i];
    if (is_target && field.counts[i] == 1) lonely.push_back(level);
    const auto [twin, is_new] =
        seen.emplace(folded(level.substr(0, level.find_last_not_of('.') + 1)), level);
    if (is_new) continue;
    notices.push_back(fmt::format("column {} has both {} and {}, which count as different values",
                                  in_quotes(field.name), in_quotes(twin->second),
                                  in_quotes(level)));
  }
  if (lonely.empty()) return;
  notices.push_back(fmt::format("the target {} has only one row of {}", in_quotes(field.name),
                                list_in_quotes(lonely)));
}

void note_odd_numbers(const Field& field, const Column& column, Notices& notices) {
  const auto note = [&](const std::string& text) {
    notices.push_back(fmt::format("column {} {}", in_quotes(field.name), text));
  };
  if (numbers_the_rows(column.numbers()))
    note(fmt::format(
        "has a number of its own for each row; if those are row numbers, leave it out with {}",
        option("DataOptions::ignore")));
  if (field.inner_spread > 0) {
    const double farthest = std::ranges::max(
        column.numbers(), {}, [&](double x) { return std::fmax(std::abs(x - field.centre), 0); });
    note(fmt::format(
        "has outliers such as {0}, which dwarf its other values; if that is a code, pass {1}",
        farthest,
        option_spelled(fmt::format("ReadOptions::missing = {{\"{}\"}}", farthest),
                       fmt::format("--missing {}", farthest))));
  }
  if (field.centre == 0 && field.deviation > 0 &&
      std::abs(field.mean) * 0x1p-24 > 0.01 * field.deviation)
    note(fmt::format(
        "is so far from 0 that, unscaled, f32 rounds its differences away; leave {} out",
        option("DataOptions::scale")));
}

}  // namespace weft
