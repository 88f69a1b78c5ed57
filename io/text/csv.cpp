#include <weft/graph/run/parallel.hpp>
#include <weft/io/limits.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/csv.hpp>
#include <weft/io/text/csv_layout.hpp>
#include <weft/io/text/records.hpp>
#include <weft/io/text/words.hpp>

#include <algorithm>

namespace weft {
namespace {

using Cells = std::span<const std::string_view>;

/// Reads the next record into `parser`, and returns the line on which it starts.
std::optional<Index> next_record(Lines& lines, RecordParser& parser) {
  const Index start = lines.number() + 1;
  while (const auto line = lines.next()) {
    const RecordParser::State state = parser.feed(*line);
    if (state == RecordParser::State::complete) return start;
    if (state == RecordParser::State::malformed || parser.bytes() > limits::row_bytes) break;
  }
  if (lines.number() < start) return std::nullopt;
  fail("{}: a quote opens a cell but does not close it; close it, or write it twice within quotes",
       lines.place(start));
}

void require_regular(const Lines& lines, Index line, Cells cells, const CsvLayout& layout) {
  const std::size_t columns = layout.columns.size();
  if (cells.size() < layout.width) {
    fail("{} has {} where {} are expected, so column {} has none; complete the row or delete it",
         lines.place(line), counted(std::ssize(cells), "cell"), layout.width,
         in_quotes(layout.columns[cells.size()].name()));
  }
  if (cells.size() > columns && !all_empty(cells.subspan(columns))) {
    fail(
        "{} has {} cells where {} are expected, so it goes on past column {}; name every column, "
        "and put quotes around a cell that holds the separator",
        lines.place(line), cells.size(), columns, in_quotes(layout.columns.back().name()));
  }
}

/// Some rows, with a cell for every column.
struct Block {
  std::string text;
  std::vector<std::size_t> ends;
  std::vector<Index> lines;

  void add_to(std::vector<ColumnBuilder>& columns) const {
    std::size_t start = 0;
    const std::size_t* end = ends.data();
    for (const Index line : lines) {
      for (ColumnBuilder& column : columns) {
        column.add({text.data() + start, *end - start}, line);
        start = *end++;
      }
    }
  }
};

class Cutter {
 public:
  Cutter(Lines& lines, const CsvLayout& layout, const ReadOptions& options)
      : lines_(lines), layout_(layout), options_(options), parser_(layout.delimiter) {}

  /// It is empty at the end of the file.
  Block next_block() {
    constexpr std::size_t block_size = std::size_t{1} << 18U;
    Block block;
    while (block.text.size() + block.ends.size() < block_size) {
      const std::optional<Index> line = next_record(lines_, parser_);
      if (!line) break;
      const Cells cells = parser_.cells();
      if (*line < layout_.first_data_line) continue;
      if (all_empty(cells)) {
        // With one column, or with separators, it may be a row of missing values.
        if (empty_line_ == 0 && (!cells.empty() || (layout_.width == 1 && rows > 0)))
          empty_line_ = *line;
        continue;
      }
      first_empty_row = empty_line_;
      require_regular(lines_, last_line = *line, cells, layout_);
      if (!options_.keeps(rows++)) continue;
      require_table_size(lines_, ++kept_rows_, std::ssize(layout_.columns));
      block.lines.push_back(*line);
      for (std::size_t i = 0; i < layout_.columns.size(); ++i)
        block.ends.push_back(block.text.append(i < cells.size() ? cells[i] : "").size());
    }
    return block;
  }

  Index rows = 0;
  Index last_line = 0;
  Index first_empty_row = 0;

 private:
  Lines& lines_;
  const CsvLayout& layout_;
  const ReadOptions& options_;
  RecordParser parser_;
  Index kept_rows_ = 0;
  Index empty_line_ = 0;
};

/// A spreadsheet's closing line of sums, if it is the only row so labelled, would pass for data.
void require_no_total(const Lines& lines, Index line, const Table& table,
                      const ReadOptions& options) {
  const Index last = table.rows() - 1;
  for (const Column& column : table.columns) {
    if (last < 1 || column.kind() != Column::Kind::text) continue;
    const std::string label = column.text(last);
    if (!is_total_label(label) || std::ranges::count(options.literal, label) > 0) continue;
    if (std::count(column.codes().begin(), column.codes().end(), column.codes()[last]) > 1)
      continue;
    fail("{0}, column {1}: {2} looks like a row of totals; delete it, or pass --literal {2}",
         lines.place(line), in_quotes(column.name()), in_quotes(label));
  }
}

}  // namespace

Table read_csv(Lines& lines, const ReadOptions& options, std::optional<Index> bytes) {
  CsvLayout layout = study_csv(lines, options);
  std::vector<ColumnBuilder>& columns = layout.columns;
  const double expected_rows = 1.1 * static_cast<double>(bytes.value_or(0)) / layout.bytes_per_row /
                               (options.ranks ? options.ranks->count() : 1);
  for (ColumnBuilder& column : columns) {
    column.reserve(
        std::min(static_cast<Index>(expected_rows), limits::cells / std::ssize(columns)));
  }

  // One thread cuts the next block into cells while another turns the last into numbers.
  Cutter cutter(lines, layout, options);
  Block ready = cutter.next_block();
  while (!ready.lines.empty()) {
    Block next;
    parallel_for(2, [&](int job) {
      if (job == 0) {
        next = cutter.next_block();
      } else {
        ready.add_to(columns);
      }
    });
    ready = std::move(next);
  }

  std::vector<std::int32_t> has_values;
  for (const ColumnBuilder& column : columns) has_values.push_back(column.is_blank() ? 0 : 1);
  if (options.ranks) options.ranks->add_up(has_values);
  std::vector<ColumnBuilder> kept;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool holds_a_place = options.header == false && i < layout.width;
    if (layout.has_name[i] || holds_a_place || has_values[i] > 0)
      kept.push_back(std::move(columns[i]));
  }
  Table table = finish_table(lines, std::move(kept));
  if (options.keeps(cutter.rows - 1)) require_no_total(lines, cutter.last_line, table, options);
  table.shard = Shard::dealt(options.ranks, cutter.rows);
  table.notices = std::move(layout.notices);
  table.first_empty_row = cutter.first_empty_row;
  if (table.first_empty_row > 0) {
    table.notices.push_back(
        fmt::format("{} is empty, and is skipped like any other such row; write NA to keep one",
                    lines.place(table.first_empty_row)));
  }
  return table;
}

}  // namespace weft
