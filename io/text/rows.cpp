#include <weft/io/limits.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/text/rows.hpp>
#include <weft/io/text/sample.hpp>
#include <weft/io/words.hpp>

namespace weft {
namespace {

using State = RecordParser::State;

/// How many cells that stand in columns of numbers are numbers, and how many are words.
template <class Texts>
std::pair<int, int> numbers_and_words(const Texts& cells, const Layout& layout) {
  std::pair<int, int> counts;
  for (std::size_t i = 0; i < std::min(cells.size(), layout.columns.size()); ++i) {
    if (layout.columns[i].holds == Holds::text) continue;
    counts.first += is_number(cells[i]) ? 1 : 0;
    counts.second += layout.columns[i].holds == Holds::numbers && is_word(cells[i]) ? 1 : 0;
  }
  return counts;
}

}  // namespace

Rows::Rows(Lines& lines, const Layout& layout, const ReadOptions& options)
    : lines_(lines), layout_(layout), options_(options), parser_(layout.separator) {}

bool Rows::next() {
  while (const auto line = lines_.next(comment_marks)) {
    line_ = lines_.number();
    if (line_ != layout_.header_line && is_comment(*line)) {
      if (comments_++ == 0) first_comment_ = line_;
      continue;
    }
    lines_.require_text(*line);
    if (line_ == layout_.header_line && is_remark(*line, layout_.separator)) continue;
    read_record(*line);
    if (line_ < layout_.first_data_line) continue;
    if (!all_empty(cells_)) require_regular();
    return true;
  }
  return false;
}

void Rows::read_record(std::string_view first_line) {
  State state = parser_.feed(first_line);
  std::vector<std::string> lines;
  if (state == State::open) lines.emplace_back(first_line);
  while (state == State::open && parser_.bytes() <= limits::row_bytes) {
    const auto line = lines_.next();
    if (!line) break;
    if (!line->empty()) lines.emplace_back(*line);
    state = parser_.feed(*line);
  }
  if (state != State::complete) {
    fail("{}: a quote opens a cell, but none ends it; close it, or write it twice within quotes",
         lines_.place(line_));
  }
  if (!lines.empty() && !options_.multiline) require_no_swallowed_rows(lines);
  cells_ = parser_.cells();
}

bool Rows::has_width_of_a_row(std::size_t cells) const {
  return cells >= layout_.width && cells <= layout_.columns.size() + 1;
}

/// Two stray quotes, such as a ditto and an inch mark, make one valid cell of all between them.
void Rows::require_no_swallowed_rows(const std::vector<std::string>& lines) const {
  std::size_t rows = 0;
  const bool has_numbers =
      std::ranges::count(layout_.columns, Holds::numbers, &ColumnPlan::holds) > 0;
  for (std::string line : lines) {
    std::erase(line, '"');
    const std::vector<std::string> cells = split(line, layout_.separator);
    const auto [numbers, words] = numbers_and_words(cells, layout_);
    rows += has_width_of_a_row(cells.size()) && words == 0 && (numbers > 0 || !has_numbers) ? 1 : 0;
  }
  // Two lines of prose may each have one comma by chance.
  const bool is_chance =
      layout_.separator == ',' && !has_numbers && layout_.width == 2 && rows == 2;
  if (layout_.width < 2 || rows < 2 || 4 * rows < 3 * lines.size() || is_chance) return;
  fail(
      "{}: a quote opens a cell that runs to line {}, but those lines look like rows of their own; "
      "write a quote twice within quotes, or pass {} if it is one cell",
      lines_.place(line_), lines_.number(), option("ReadOptions::multiline"));
}

void Rows::require_regular() const {
  const std::size_t columns = layout_.columns.size();
  if (cells_.size() < layout_.width) {
    fail("{} has {} where {} are expected, so column {} has none; complete the row or delete it",
         lines_.place(line_), counted(std::ssize(cells_), "cell"), layout_.width,
         in_quotes(layout_.columns[cells_.size()].name));
  }
  if (cells_.size() > columns && !all_empty(cells_.subspan(columns))) {
    fail(
        "{} has {} cells where {} are expected, so it goes on past column {}; name every column, "
        "and put quotes around a cell that holds the separator",
        lines_.place(line_), cells_.size(), columns, in_quotes(layout_.columns.back().name));
  }
}

/// A line that starts with a mark is still a row if it fits the table, as "#ff0000,3" may.
bool Rows::is_comment(std::string_view line) {
  if (layout_.header_line > 0 && line_ == layout_.header_line + 1 && layout_.width > 1 &&
      is_rule(line))
    return true;
  const bool remarks = is_remark(line, layout_.separator);
  if (!remarks && !trimmed(line).starts_with('#')) return false;
  if (line_ < layout_.first_data_line || (remarks && layout_.separator == ' ')) return true;
  if (!trial_) trial_.emplace(layout_.separator);
  const bool starts_with_text = layout_.columns[0].holds != Holds::numbers;
  if (trial_->feed(line) != State::complete) {
    trial_.reset();
    return remarks || !starts_with_text;
  }
  const Cells cells = trial_->cells();
  if (is_missing_mark(cells[0]) || is_gap_mark(cells[0])) return false;
  const bool is_error = is_error_value(cells[0]) && !(remarks && cells.size() == 1);
  if (!starts_with_text && !is_error) return true;
  const auto [numbers, words] = numbers_and_words(cells, layout_);
  if (!remarks && numbers > 0) return false;
  if (!has_width_of_a_row(cells.size())) return true;
  if (numbers > 0 || is_error) return false;
  const bool is_prose = line.find(", ") != std::string_view::npos || all_empty(cells.subspan(1));
  return words > 0 || (remarks && is_prose);
}

Notices Rows::notices() const {
  if (comments_ == 0) return {};
  return {fmt::format("{} is skipped as a comment{}", lines_.place(first_comment_),
                      comments_ > 1 ? fmt::format(", like {} more", comments_ - 1) : "")};
}

}  // namespace weft
