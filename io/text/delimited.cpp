#include <weft/graph/run/parallel.hpp>
#include <weft/io/limits.hpp>
#include <weft/io/tables/shards.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/delimited.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/text/rows.hpp>
#include <weft/io/text/table_builder.hpp>
#include <weft/io/words.hpp>

#include <algorithm>

namespace weft {
namespace {

/// Some rows, with a cell for every column.
struct Block {
  std::string text;
  std::vector<std::size_t> ends;
  std::vector<Index> lines;

  void add_to(std::span<ColumnBuilder> columns) const {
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

/// Cuts the rows that this rank keeps into blocks.
class Cutter {
 public:
  Cutter(Lines& lines, const Layout& layout, const ReadOptions& options)
      : is_wanted(layout.is_declared),
        lines_(lines),
        layout_(layout),
        options_(options),
        rows_(lines, layout, options) {}

  /// It is empty at the end of the file.
  Block next_block() {
    constexpr std::size_t block_size = std::size_t{1} << 18U;
    Block block;
    while (block.text.size() + block.ends.size() < block_size && rows_.next()) {
      const bool is_blank = rows_.cells().empty();
      if (is_blank || (all_empty(rows_.cells()) && !options_.keeps_empty_rows)) {
        // With one column, or with separators, it may be a row of missing values.
        const bool may_be_row =
            !is_blank || (layout_.width == 1 && (count > 0 || options_.keeps_empty_rows));
        if (may_be_row && skipped_++ == 0) first_skipped_ = rows_.line();
        continue;
      }
      if (first_empty_row == 0) first_empty_row = first_skipped_;
      for (; skipped_ > 0 && options_.keeps_empty_rows; --skipped_) add({}, block);
      add(rows_.cells(), block);
    }
    return block;
  }

  [[nodiscard]] Notices notices() const {
    Notices all = rows_.notices();
    if (first_empty_row > 0) {
      all.push_back(fmt::format("{} is empty, and {}", lines_.place(first_empty_row),
                                options_.keeps_empty_rows
                                    ? "is read as a missing value"
                                    : "is skipped like any other such row; write NA to keep one"));
    }
    return all;
  }

  /// These speak of the rows of all ranks.
  Index count = 0;
  Index last_line = 0;
  Index first_empty_row = 0;
  /// Whether each column has a name or a value.
  std::vector<bool> is_wanted;

 private:
  void add(Cells cells, Block& block) {
    const std::size_t columns = layout_.columns.size();
    last_line = rows_.line();
    for (const std::size_t i : undeclared_)
      is_wanted[i] = is_wanted[i] || (i < cells.size() && !is_missing_mark(cells[i]));
    if (!is_dealt_here(count++, options_)) return;
    require_table_size(lines_, ++kept_rows_, static_cast<Index>(columns));
    block.lines.push_back(last_line);
    for (std::size_t i = 0; i < columns; ++i)
      block.ends.push_back(block.text.append(i < cells.size() ? cells[i] : "").size());
  }

  [[nodiscard]] std::vector<std::size_t> undeclared_columns() const {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < is_wanted.size(); ++i) {
      if (!is_wanted[i]) columns.push_back(i);
    }
    return columns;
  }

  Lines& lines_;
  const Layout& layout_;
  const ReadOptions& options_;
  Rows rows_;
  std::vector<std::size_t> undeclared_ = undeclared_columns();
  Index kept_rows_ = 0;
  Index skipped_ = 0;
  Index first_skipped_ = 0;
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
    fail("{0}, column {1}: {2} looks like a row of totals; delete it, or pass {3}",
         lines.place(line), in_quotes(column.name()), in_quotes(label),
         option_listing("ReadOptions::literal", in_quotes(label)));
  }
}

}  // namespace

Table read_delimited(Lines& lines, const Layout& layout, const ReadOptions& options,
                     std::optional<Index> bytes) {
  TableBuilder builder(lines, layout.columns, options);
  const std::span<ColumnBuilder> columns = builder.columns();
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

  Table table = std::move(builder).finish(cutter.count);
  std::vector<Column> all = std::exchange(table.columns, {});
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (cutter.is_wanted[i]) table.columns.push_back(std::move(all[i]));
  }
  if (is_dealt_here(cutter.count - 1, options))
    require_no_total(lines, cutter.last_line, table, options);
  table.first_empty_row = options.keeps_empty_rows ? 0 : cutter.first_empty_row;
  std::ranges::copy(cutter.notices(), std::inserter(table.notices, table.notices.begin()));
  return table;
}

}  // namespace weft
