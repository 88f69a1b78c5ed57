#include <weft/io/tables/shards.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/pak.hpp>
#include <weft/io/text/records.hpp>
#include <weft/io/text/table_builder.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <charconv>

namespace weft {
namespace {

std::vector<std::string> words_of(std::string_view line) {
  std::vector<std::string> words;
  for (std::string_view word = take_word(line); !word.empty(); word = take_word(line))
    words.emplace_back(word);
  return words;
}

bool holds_nothing(std::string_view line) {
  return trimmed(line).empty() || trimmed(line)[0] == '#';
}

/// From "4", or from a codebook's "4 hexa 12 8 bubble"; or 0.
std::size_t declared_width(std::string_view line) {
  const std::string_view count = take_word(line);
  const std::string_view topology = take_word(line);
  std::size_t width = 0;
  const bool is_count = std::from_chars(count.begin(), count.end(), width).ptr == count.end();
  const bool is_known =
      topology.empty() || topology == "hexa" || topology == "rect" || topology == "lvq";
  return is_count && is_known ? width : 0;
}

std::vector<ColumnPlan> plans_for(std::size_t width, const std::vector<std::string>& names) {
  std::vector<ColumnPlan> plans;
  for (std::size_t i = 0; i < width; ++i)
    plans.push_back({names.size() == width ? names[i] : fmt::format("x{}", i + 1), Holds::numbers});
  plans.push_back({"label", Holds::text});
  return plans;
}

void add_row(std::string_view line, const Lines& lines, std::span<ColumnBuilder> columns) {
  for (ColumnBuilder& column : columns.first(columns.size() - 1)) {
    const std::string_view word = take_word(line);
    if (word.empty())
      fail(
          "{} has fewer than the {} numbers that the first line calls for; write x for a missing "
          "one",
          lines.place(lines.number()), columns.size() - 1);
    column.add(word == "x" ? "" : word, lines.number());
  }
  const std::vector<std::string> labels = words_of(line);
  for (const std::string& label : labels) {
    if (label.starts_with("weight=") || label.starts_with("fixed="))
      fail("{} has the qualifier {}, which Weft cannot use", lines.place(lines.number()),
           in_quotes(label));
  }
  columns.back().add(joined(labels, " "), lines.number());
}

bool has_label(std::string_view line, std::size_t width) {
  for (std::size_t i = 0; i < width; ++i) take_word(line);
  return !take_word(line).empty();
}

}  // namespace

bool starts_as_pak(const FirstLines& first) {
  const auto top = std::ranges::find_if_not(first, holds_nothing);
  const std::size_t width = top == first.end() ? 0 : declared_width(*top);
  if (width == 0) return false;
  const auto is_input = [](const std::string& word) { return word == "x" || !is_word(word); };
  int rows = 0;
  int fitting = 0;
  for (auto line = top + 1; line != first.end() && rows < 100; ++line) {
    if (holds_nothing(*line)) continue;
    const std::vector<std::string> words = words_of(*line);
    ++rows;
    fitting += words.size() >= std::max<std::size_t>(width, 2) &&
                       std::ranges::all_of(std::span(words).first(width), is_input)
                   ? 1
                   : 0;
  }
  return 2 * fitting > rows;
}

Table read_pak(Lines& lines, const ReadOptions& options) {
  std::size_t width = 0;
  std::vector<std::string> names;
  std::optional<TableBuilder> builder;
  Index rows = 0;
  bool has_labels = false;
  while (const auto line = lines.next("#")) {
    if (holds_nothing(*line) && !line->starts_with("#n ")) continue;
    lines.require_text(*line);
    if (holds_nothing(*line)) {
      names = words_of(line->substr(2));
    } else if (width == 0) {
      width = declared_width(*line);
    } else {
      require_table_size(lines, rows + 1, static_cast<Index>(width));
      if (!builder) builder.emplace(lines, plans_for(width, names), options);
      has_labels = has_labels || has_label(*line, width);
      if (is_dealt_here(rows++, options)) add_row(*line, lines, builder->columns());
    }
  }
  if (!builder) fail("{} has no rows", lines.name());
  Table table = std::move(*builder).finish(rows);
  if (!has_labels) table.columns.pop_back();
  return table;
}

}  // namespace weft
