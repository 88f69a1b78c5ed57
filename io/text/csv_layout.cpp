#include <weft/io/text/cells.hpp>
#include <weft/io/text/csv_layout.hpp>
#include <weft/io/text/csv_sample.hpp>
#include <weft/io/text/words.hpp>

#include <algorithm>
#include <set>

namespace weft {
namespace {

using Records = std::span<const SampledRecord>;
using Holds = ColumnBuilder::Holds;

bool is_word(std::string_view cell) { return !is_missing_mark(cell) && !is_number(cell); }

/// How many numbers can be read with only one of the decimal marks.
struct MarkVotes {
  Index point = 0;
  Index comma = 0;

  [[nodiscard]] bool empty() const { return point + comma == 0; }
  [[nodiscard]] char winner() const { return comma > point ? ',' : '.'; }
};

struct Survey {
  Holds holds = Holds::unknown;
  MarkVotes votes{};
};

/// A column holds numbers if most of its cells are, or if they are far more varied than its words.
Survey survey_column(Records rows, std::size_t column) {
  Survey survey;
  std::vector<std::string_view> numbers;
  std::vector<std::string_view> words;
  for (const SampledRecord& row : rows) {
    const std::string_view cell = row.cell(column);
    if (is_missing_mark(cell)) continue;
    const bool with_point = parse_number(cell, '.').has_value();
    const bool with_comma = parse_number(cell, ',').has_value();
    (with_point || with_comma ? numbers : words).push_back(cell);
    if (with_point != with_comma) ++(with_point ? survey.votes.point : survey.votes.comma);
  }
  if (numbers.empty() && words.empty()) return survey;
  const auto variety = [](const auto& cells) {
    return std::set(cells.begin(), cells.end()).size();
  };
  const bool numeric = numbers.size() >= words.size() ||
                       variety(numbers) > std::max<std::size_t>(10, 3 * variety(words));
  return numeric ? Survey{Holds::numbers, survey.votes} : Survey{Holds::text};
}

std::size_t filled_cells(const SampledRecord& record) {
  return std::count_if(record.cells.begin(), record.cells.end(),
                       [](const std::string& cell) { return !cell.empty(); });
}

/// As in a header that pandas writes, whose index columns have no names.
bool lacks_only_first_names(const SampledRecord& record, std::size_t columns) {
  const std::size_t named = filled_cells(record);
  const auto unnamed = static_cast<std::size_t>(
      std::ranges::find_if_not(record.cells, &std::string::empty) - record.cells.begin());
  return unnamed + named == columns && (unnamed == 1 || (unnamed > 1 && named > 1));
}

/// Drops the titles and notes above the table: rows that are much emptier than the fullest, or
/// that are short and stand above a row of words.
Records without_titles(const CsvSample& sample) {
  const Records records = sample.records;
  std::size_t fullest = 0;
  for (const SampledRecord& record : records) {
    if (record.cells.size() == sample.width) fullest = std::max(fullest, filled_cells(record));
  }
  const auto is_all_words = [&](const SampledRecord& record) {
    return std::cmp_greater_equal(std::count_if(record.cells.begin(), record.cells.end(), is_word),
                                  fullest);
  };
  std::size_t first = 0;
  for (; first + 1 < records.size(); ++first) {
    const SampledRecord& record = records[first];
    const bool full_width = record.cells.size() == sample.width;
    const bool has_unnamed_index = full_width && lacks_only_first_names(record, fullest);
    const bool sparse = 2 * filled_cells(record) <= fullest && !has_unnamed_index;
    const bool above_header =
        filled_cells(record) + (full_width ? 1 : 0) < fullest && is_all_words(records[first + 1]);
    if (!sparse && !above_header && !(record.cells[0].starts_with('#') && !full_width)) break;
  }
  return records.subspan(first);
}

class Study {
 public:
  Study(Lines& lines, const ReadOptions& options)
      : lines_(lines), options_(options), sample_(sample_csv(lines)) {
    if (sample_.records.empty())
      fail("{} holds no table: it is empty, or its first quote is never closed", lines.name());
    require_table_size(lines, 0, static_cast<Index>(sample_.width));
    const bool has_header = options.header.value_or(true);
    rows_ = has_header ? without_titles(sample_) : Records(sample_.records);
    if (has_header) header_ = std::exchange(rows_, rows_.subspan(1)).data();
    const std::size_t width = header_ != nullptr ? header_->cells.size() : sample_.width;
    require_table_size(lines, 0, static_cast<Index>(width));
    for (std::size_t column = 0; column < width; ++column)
      surveys_.push_back(survey_column(rows_, column));
  }

  CsvLayout layout() {
    CsvLayout layout{.delimiter = sample_.delimiter,
                     .first_data_line = sample_.records[0].line,
                     .width = surveys_.size()};
    layout.bytes_per_row =
        static_cast<double>(sample_.bytes) / static_cast<double>(sample_.records.size());
    if (header_ != nullptr) {
      if (!options_.header && !header_is_expected()) require_header_unlike_data();
      require_no_row_of_units();
      layout.first_data_line = header_->line + 1;
      if (header_ != sample_.records.data()) {
        layout.notices.push_back(
            fmt::format("{} is taken as the header; the text above it is skipped",
                        lines_.place(header_->line)));
      }
    }
    while (layout.width > 1 && surveys_[layout.width - 1].holds == Holds::unknown &&
           name_of(layout.width - 1).empty())
      --layout.width;
    MarkVotes all_votes;
    for (const auto& [holds, votes] : surveys_)
      all_votes = {all_votes.point + votes.point, all_votes.comma + votes.comma};
    const ColumnWishes wishes(options_);
    for (std::size_t i = 0; i < surveys_.size(); ++i) {
      const std::string stand_in =
          fmt::format("{}{}", header_ != nullptr ? "unnamed " : "x", i + 1);
      const std::string name = name_of(i).empty() ? stand_in : std::string(name_of(i));
      layout.columns.emplace_back(lines_, name, surveys_[i].holds, wishes);
      layout.has_name.push_back(!name_of(i).empty());
      set_decimal_mark(layout.columns.back(), surveys_[i].votes, all_votes);
    }
    return layout;
  }

 private:
  [[nodiscard]] std::string_view name_of(std::size_t column) const {
    return header_ != nullptr ? header_->cell(column) : "";
  }

  /// A column's own numbers decide, or else those of the others, or else the delimiter.
  void set_decimal_mark(ColumnBuilder& builder, MarkVotes own, MarkVotes all) const {
    if (options_.decimal_mark) {
      builder.set_decimal_mark(*options_.decimal_mark, false);
    } else if (!own.empty() || (!all.empty() && all.point * all.comma == 0)) {
      builder.set_decimal_mark((own.empty() ? all : own).winner(), false);
    } else {
      builder.set_decimal_mark(sample_.delimiter == ';' ? ',' : '.',
                               sample_.delimiter != ',' || !all.empty() || may_group_by_points());
    }
  }

  /// A single column has no delimiter to go by, and 987 above 1.024 suggests thousands.
  [[nodiscard]] bool may_group_by_points() const {
    return surveys_.size() == 1 && std::ranges::any_of(rows_, [](const SampledRecord& row) {
             return row.cell(0).size() == 3 && is_number(row.cell(0)) &&
                    row.cell(0).find('.') == std::string_view::npos;
           });
  }

  /// Whether the header has most of the numeric columns that a model asks for.
  [[nodiscard]] bool header_is_expected() const {
    std::set<std::string> names;
    for (const std::string& cell : header_->cells) names.insert(lowered(cell));
    const auto is_there = [&](const std::string& name) { return names.contains(lowered(name)); };
    return 2 * std::ranges::count_if(options_.numeric, is_there) > std::ssize(options_.numeric);
  }

  void require_header_unlike_data() const {
    Index numeric = 0;
    Index numeric_alike = 0;
    Index text = 0;
    Index text_alike = 0;
    for (std::size_t i = 0; i < surveys_.size(); ++i) {
      const auto repeats_name = [&](const SampledRecord& row) { return row.cell(i) == name_of(i); };
      if (name_of(i).empty()) continue;
      if (surveys_[i].holds == Holds::text) {
        ++text;
        text_alike += std::any_of(rows_.begin(), rows_.end(), repeats_name) ? 1 : 0;
      } else {
        ++numeric;
        numeric_alike += is_word(name_of(i)) ? 0 : 1;
      }
    }
    if (numeric > 0 ? numeric_alike < numeric : 2 * text_alike <= text) return;
    fail(
        "{} looks like data, not column names: it starts {}; pass --no-header, or --header if "
        "these are names",
        lines_.place(header_->line), list_in_quotes(header_->cells, 3));
  }

  /// Words under the header in two or more columns of numbers, and no number beside them.
  void require_no_row_of_units() const {
    if (rows_.size() < 2 || std::any_of(rows_[0].cells.begin(), rows_[0].cells.end(), is_number))
      return;
    std::vector<std::size_t> worded;
    for (std::size_t i = 0; i < surveys_.size(); ++i) {
      if (surveys_[i].holds == Holds::numbers && is_word(rows_[0].cell(i))) worded.push_back(i);
    }
    if (worded.size() < 2) return;
    fail(
        "{}, column {}: {} is not a number; if this is a row of units or a second header, delete "
        "it",
        lines_.place(rows_[0].line), in_quotes(name_of(worded[0])),
        in_quotes(rows_[0].cell(worded[0])));
  }

  Lines& lines_;
  const ReadOptions& options_;
  CsvSample sample_;
  const SampledRecord* header_ = nullptr;
  Records rows_;
  std::vector<Survey> surveys_;
};

}  // namespace

CsvLayout study_csv(Lines& lines, const ReadOptions& options) {
  return Study(lines, options).layout();
}

}  // namespace weft
