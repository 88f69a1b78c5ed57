#include <weft/io/text/cells.hpp>
#include <weft/io/text/first_row.hpp>
#include <weft/io/text/heading.hpp>
#include <weft/io/text/names.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/text/survey.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace weft {
namespace {

std::size_t filled_cells(const SampledRecord& record) {
  return record.cells.size() - std::ranges::count(record.cells, "");
}

bool has_number(const SampledRecord& record) {
  return std::ranges::any_of(record.cells, is_number);
}

/// As in a header that pandas writes, whose index columns have no names.
bool lacks_only_first_names(const SampledRecord& record, std::size_t columns) {
  const std::size_t named = filled_cells(record);
  const auto unnamed = static_cast<std::size_t>(
      std::ranges::find_if_not(record.cells, &std::string::empty) - record.cells.begin());
  return unnamed + named == columns && (unnamed == 1 || (unnamed > 1 && named > 1));
}

/// Drops the titles and notes above the table: rows that are much emptier than the fullest, and
/// those above a row of words that are short or start with "#".
Records without_titles(const Sample& sample) {
  const Records records = sample.records;
  std::size_t fullest = 0;
  for (const SampledRecord& record : records) {
    if (record.cells.size() == sample.width) fullest = std::max(fullest, filled_cells(record));
  }
  const auto is_all_words = [&](const SampledRecord& record) {
    return std::cmp_greater_equal(std::ranges::count_if(record.cells, is_word), fullest);
  };
  const SampledRecord* body = sample.body().data();
  std::size_t first = 0;
  for (; first + 1 < records.size(); ++first) {
    const SampledRecord& record = records[first];
    const bool full_width = record.cells.size() == sample.width;
    const bool has_unnamed_index = full_width && lacks_only_first_names(record, fullest);
    const bool is_sparse = 2 * filled_cells(record) <= fullest && !has_unnamed_index;
    const bool is_short = filled_cells(record) + (full_width ? 1 : 0) < fullest;
    const bool is_comment = record.cells[0].starts_with('#') && has_number(records.back());
    // Spaces cut a title into any number of cells.
    const bool is_prose =
        sample.separator == ' ' && &record < body && std::ranges::any_of(record.cells, is_word);
    if (!is_sparse && !is_prose && !((is_short || is_comment) && is_all_words(records[first + 1])))
      break;
  }
  return records.subspan(first);
}

/// Whether the first cells tell the rows apart as row names do: in quotes, as words, or as whole
/// numbers. Where those could be the halves of decimal commas, they must count.
bool start_with_names(Records rows, char separator) {
  std::set<std::string_view> names;
  bool are_texts = true;
  bool are_numbers = true;
  std::optional<double> before;
  for (const SampledRecord& row : rows) {
    if (!names.insert(row.cell(0)).second) return false;
    are_texts = are_texts && (row.starts_with_quote || is_word(row.cell(0)));
    const double number = parse_number(row.cell(0)).value_or(Number{NAN}).value;
    const double step = number - std::exchange(before, number).value_or(std::min(number - 1, 0.0));
    are_numbers = are_numbers && number == std::trunc(number) && (step == 1 || separator != ',');
  }
  return are_texts || are_numbers;
}

/// Whether a comment's words are a sentence rather than names.
bool is_sentence(const SampledRecord& remark) {
  const std::set<std::string_view> small_words{"and", "are", "at", "by",  "for", "from", "in",
                                               "is",  "of",  "on", "the", "to",  "with"};
  const std::string all = joined(remark.cells, " ");
  return !all.starts_with("# of ") &&
         std::ranges::any_of(split(all, ' '), [&](const std::string& word) {
           return small_words.contains(word) || word.ends_with(':') || is_number(word);
         });
}

class HeadingSearch {
 public:
  HeadingSearch(const Sample& sample, const Lines& lines, const ReadOptions& options)
      : sample_(sample), lines_(lines), options_(options), marks_(options) {}

  [[nodiscard]] Heading find() const {
    if (options_.header == false) return {.rows = sample_.records};
    if (std::optional<Heading> heading = above_row_names()) return *heading;
    const Records rows = without_titles(sample_);
    FirstRow first =
        names_what_is_asked_for(rows[0]) ? FirstRow::names : judge_first_row(rows, marks_);
    if (remark_is_header(first)) return under_remark();
    if (only_stand_ins_are_asked_for(rows[0]) && (first != FirstRow::names || rows.size() == 1))
      first = FirstRow::data;
    if (first == FirstRow::names || first == FirstRow::presumably_names || options_.header) {
      require_no_row_of_units(rows[0], rows.subspan(1));
      return {rows[0].cells, rows[0].line, rows.subspan(1), line_before(rows.data())};
    }
    if (first == FirstRow::data) return without_header(rows);
    fail("{} could be data or column names: it starts {}; pass {}, or {} if these are names",
         lines_.place(rows[0].line), list_in_quotes(rows[0].cells, 3),
         option_spelled("ReadOptions::header = false", "--no-header"),
         option_spelled("ReadOptions::header = true", "--header"));
  }

 private:
  [[nodiscard]] std::optional<Heading> above_row_names() const {
    const Records rows = sample_.body();
    if (rows.data() == sample_.records.data()) return std::nullopt;
    const SampledRecord& header = *(rows.data() - 1);
    const auto ends_empty = [](const SampledRecord& row) { return row.cells.back().empty(); };
    if (header.cells.size() + 1 != sample_.width || filled_cells(header) != header.cells.size() ||
        std::ranges::all_of(rows, ends_empty) || !start_with_names(rows, sample_.separator))
      return std::nullopt;
    // The short line may be a title, and the next the header.
    const FirstRow next = rows[0].cell(0) == "1" || rows[0].cell(0) == "0"
                              ? FirstRow::data
                              : judge_first_row(rows, marks_);
    const bool is_all_quoted = header.starts_with_quote && rows[0].starts_with_quote;
    if (next != FirstRow::data &&
        !(next == FirstRow::either && (is_all_quoted || is_number(rows[0].cell(0)))))
      return std::nullopt;
    Heading heading{header.cells, header.line, rows, line_before(&header), true};
    heading.names.insert(heading.names.begin(), "rownames");
    return heading;
  }

  /// Whether a row has most of the numeric columns that a model asks for.
  [[nodiscard]] bool names_what_is_asked_for(const SampledRecord& row) const {
    if (options_.numeric.empty()) return false;
    const NameFinder finder(row.cells);
    const auto is_there = [&](const std::string& name) { return finder.find(name).has_value(); };
    return 2 * std::ranges::count_if(options_.numeric, is_there) > std::ssize(options_.numeric);
  }

  /// Whether the options name only x1, x2, ..., as those of a model whose table had no header do,
  /// and the row has none of those names.
  [[nodiscard]] bool only_stand_ins_are_asked_for(const SampledRecord& row) const {
    const auto is_stand_in = [](std::string_view name) {
      return name.size() > 1 && (name[0] == 'x' || name[0] == 'X') &&
             name.find_first_not_of("0123456789", 1) == std::string_view::npos;
    };
    return options_.numeric.size() + options_.categorical.size() > 0 &&
           std::ranges::all_of(options_.numeric, is_stand_in) &&
           std::ranges::all_of(options_.categorical, is_stand_in) &&
           std::ranges::none_of(row.cells, is_stand_in);
  }

  /// NumPy writes its header as a comment.
  [[nodiscard]] bool remark_is_header(FirstRow next) const {
    const std::optional<SampledRecord>& remark = sample_.remark;
    if (next == FirstRow::names || !remark || sample_.body().data() != sample_.records.data())
      return false;
    const bool is_spaced = sample_.separator == ' ';
    if (next == FirstRow::presumably_names &&
        (is_spaced || sample_.width == 1 || remark->reads_like_prose))
      return false;
    if ((is_spaced || remark->reads_like_prose) && is_sentence(*remark)) return false;
    const std::set<std::string_view> names(remark->cells.begin(), remark->cells.end());
    return names.size() == sample_.width &&
           (is_spaced || is_word(trimmed(remark->cell(0).substr(1))));
  }

  /// The line of the sampled record before this one, or 0.
  [[nodiscard]] Index line_before(const SampledRecord* record) const {
    return record == sample_.records.data() ? 0 : (record - 1)->line;
  }

  [[nodiscard]] Heading under_remark() const {
    Heading heading{sample_.remark->cells, sample_.remark->line, sample_.records};
    std::string& name = heading.names[0];
    if (name.starts_with("# ") && !name.starts_with("# of "))
      name = std::string(trimmed(name.substr(1)));
    return heading;
  }

  /// Rows with many gaps or with other cells were taken for titles, but only words where the others
  /// have numbers make one.
  [[nodiscard]] Heading without_header(Records rows) const {
    const auto is_title = [&](const SampledRecord& row) {
      if (row.cells.size() != sample_.width) {
        const auto numbers = [](const SampledRecord& one) {
          return std::ranges::count_if(one.cells, is_number);
        };
        return !is_number(row.cell(0)) && numbers(row) < std::max<Index>(numbers(rows[0]), 1);
      }
      return !has_number(row) && is_word(row.cell(0)) && is_number(rows[0].cell(0));
    };
    const SampledRecord* first = rows.data();
    while (first != sample_.records.data() && !is_title(*(first - 1))) --first;
    return {.rows = {first, rows.data() + rows.size()}, .last_title = line_before(first)};
  }

  /// Words under the header in two or more columns of numbers, and no number beside them.
  void require_no_row_of_units(const SampledRecord& header, Records rows) const {
    if (rows.size() < 2 || has_number(rows[0]) || rows[0].cell(0).starts_with('#')) return;
    std::vector<std::size_t> worded;
    for (std::size_t i = 0; i < header.cells.size() && worded.size() < 2; ++i) {
      if (is_word(rows[0].cell(i)) && !marks_.is_named(rows[0].cell(i)) &&
          what_column_holds(rows, i, marks_) == Holds::numbers)
        worded.push_back(i);
    }
    if (worded.size() < 2) return;
    fail(
        "{}, column {}: {} is not a number; if this is a row of units or a second header, delete "
        "it",
        lines_.place(rows[0].line), in_quotes(header.cell(worded[0])),
        in_quotes(rows[0].cell(worded[0])));
  }

  const Sample& sample_;
  const Lines& lines_;
  const ReadOptions& options_;
  MissingMarks marks_;
};

}  // namespace

Heading find_heading(const Sample& sample, const Lines& lines, const ReadOptions& options) {
  return HeadingSearch(sample, lines, options).find();
}

}  // namespace weft
