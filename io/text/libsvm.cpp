#include <weft/io/limits.hpp>
#include <weft/io/tables/shards.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/libsvm.hpp>
#include <weft/io/text/records.hpp>
#include <weft/io/text/table_builder.hpp>
#include <weft/io/words.hpp>

#include <charconv>
#include <cmath>

namespace weft {
namespace {

std::string_view before_comment(std::string_view line) { return line.substr(0, line.find('#')); }

std::optional<Index> index_in(std::string_view text) {
  std::uint64_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return static_cast<Index>(std::min<std::uint64_t>(index, limits::columns + 1));
}

struct SparseCell {
  Index index;
  double value;
};

std::optional<SparseCell> sparse_cell(std::string_view word) {
  const std::size_t colon = word.find(':');
  const std::optional<Index> index = index_in(word.substr(0, colon));
  if (colon == std::string_view::npos || !index) return std::nullopt;
  const std::string_view text = word.substr(colon + 1);
  if (const std::optional<Number> number = parse_number(text);
      number && text.find(',') == std::string_view::npos)
    return SparseCell{*index, number->value};
  if (!text.empty() && is_missing_mark(text)) return SparseCell{*index, std::nan("")};
  return std::nullopt;
}

/// The columns stay sparse until the end, so that a table past the limit is refused before it is
/// made.
class SparseColumns {
 public:
  SparseColumns(const Lines& lines, const ReadOptions& options) : lines_(lines) {
    for (const auto* names : {&options.numeric, &options.categorical}) {
      for (const std::string_view name : *names) {
        const auto index = name.starts_with('x') ? index_in(name.substr(1)) : std::nullopt;
        if (index) reach(*index);
      }
    }
  }

  [[nodiscard]] Index width() const { return std::ssize(columns_); }

  void reach(Index index) {
    require_table_size(lines_, 0, index);
    if (index >= width()) columns_.resize(index + 1);
    starts_at_zero_ = starts_at_zero_ || index == 0;
  }

  void set(Index row, const SparseCell& cell) {
    std::vector<SparseCell>& column = columns_[cell.index];
    if (!column.empty() && column.back().index == row)
      fail("{} has index {} twice", lines_.place(lines_.number()), cell.index);
    column.push_back({row, cell.value});
  }

  std::vector<Column> finish(Index rows) && {
    std::vector<Column> all;
    for (Index index = starts_at_zero_ ? 0 : 1; index < width(); ++index) {
      std::vector<double> numbers(rows);
      for (const auto& [row, value] : std::exchange(columns_[index], {})) numbers[row] = value;
      all.push_back(Column::of_numbers(fmt::format("x{}", index), std::move(numbers)));
    }
    return all;
  }

 private:
  const Lines& lines_;
  /// Here a cell's index is its row.
  std::vector<std::vector<SparseCell>> columns_;
  bool starts_at_zero_ = false;
};

}  // namespace

bool starts_as_libsvm(const FirstLines& first) {
  Index pairs = 0;
  Index others = 0;
  bool may_be_clock = true;
  for (const std::string& line :
       std::span(first).first(std::min<std::size_t>(first.size(), 1000))) {
    std::string_view rest = before_comment(line);
    const Index earlier_pairs = pairs;
    for (int position = 0; position < 20; ++position) {
      const std::string_view word = take_word(rest);
      if (sparse_cell(word)) {
        const bool is_like_a_time = word.size() <= 5 && word.size() == word.find(':') + 3 &&
                                    !line.starts_with("-1 ") && !line.starts_with("+1 ");
        may_be_clock = may_be_clock && is_like_a_time && pairs == earlier_pairs;
        ++pairs;
      } else if (position > 0 && !word.empty() && !word.starts_with("qid:")) {
        ++others;
      }
    }
  }
  return pairs > 2 * others && !may_be_clock;
}

Table read_libsvm(Lines& lines, const ReadOptions& options) {
  TableBuilder labels(lines, {{"label"}}, options);
  SparseColumns inputs(lines, options);
  Index rows = 0;
  Index kept_rows = 0;
  while (const auto line = lines.next("#")) {
    std::string_view rest = before_comment(*line);
    std::string_view word = take_word(rest);
    if (word.empty()) continue;
    const bool is_kept = is_dealt_here(rows++, options);
    const std::string_view label = sparse_cell(word) ? "" : std::exchange(word, take_word(rest));
    if (label.find(',') != std::string_view::npos)
      fail("{} has several labels, {}, but Weft learns one for a row", lines.place(lines.number()),
           in_quotes(label));
    if (word.starts_with("qid:")) word = take_word(rest);
    for (; !word.empty(); word = take_word(rest)) {
      const std::optional<SparseCell> cell = sparse_cell(word);
      if (!cell)
        fail("{}: {} is not an index and a number, as in 3:0.5", lines.place(lines.number()),
             in_quotes(word));
      inputs.reach(cell->index);
      if (is_kept) inputs.set(kept_rows, *cell);
    }
    if (!is_kept) continue;
    labels.columns()[0].add(label, lines.number());
    require_table_size(lines, ++kept_rows, std::min(inputs.width(), limits::columns));
  }
  Table table = std::move(labels).finish(rows);
  std::vector<Column> columns = std::move(inputs).finish(kept_rows);
  table.columns.insert(table.columns.begin(), columns.begin(), columns.end());
  return table;
}

}  // namespace weft
