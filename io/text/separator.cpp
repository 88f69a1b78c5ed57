#include <weft/io/text/cells.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/text/records.hpp>
#include <weft/io/text/separator.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// The separator in Excel's "sep=;".
std::optional<char> declared_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  const bool declares = line.size() >= 5 && equal_but_for_case(line.substr(0, 4), "sep=");
  return declares ? std::optional(line[4]) : std::nullopt;
}

template <class Test>
double share_of(Records records, const Test& test) {
  return static_cast<double>(std::ranges::count_if(records, test)) /
         static_cast<double>(std::max<std::size_t>(records.size(), 1));
}

/// The share of records that have the usual number of cells, if that is more than one.
double regularity(const Sample& sample, Records records) {
  return share_of(records, [&](const SampledRecord& record) {
    return sample.width > 1 && record.cells.size() == sample.width;
  });
}

double regularity(const Sample& sample) { return regularity(sample, sample.records); }

bool is_one_number(const SampledRecord& row) {
  return row.cells.size() == 1 && !is_word(row.cell(0));
}

/// Whether each row under the first is one number.
bool is_column_of_numbers(const Sample& sample) {
  return !sample.records.empty() &&
         std::ranges::all_of(Records(sample.records).subspan(1), is_one_number);
}

Sample cut_at_punctuation(const FirstLines& first) {
  // A tie goes against the comma, since it may be a decimal mark.
  Sample best = cut_sample(first, ',');
  // Under a header without commas, they may all be within numbers.
  if (best.width > 1 && best.records[0].cells.size() == 1) {
    if (Sample whole = cut_sample(first, no_separator); is_column_of_numbers(whole)) return whole;
  }
  for (const char separator : {'|', ';', '\t'}) {
    const auto has_it = [&](const std::string& line) {
      return line.find(separator) != std::string::npos;
    };
    if (std::ranges::none_of(first, has_it)) continue;
    Sample other = cut_sample(first, separator);
    if (regularity(other) > 0 && regularity(other) >= regularity(best)) best = std::move(other);
  }
  return best;
}

/// Whether a cell is no number itself, but holds two or more with spaces between them.
bool is_crowded(std::string_view cell) {
  if (cell.find(' ') == std::string_view::npos || is_number(cell)) return false;
  int numbers = 0;
  while (!cell.empty() && numbers < 2) numbers += is_number(take_word(cell)) ? 1 : 0;
  return numbers == 2;
}

/// Whether the punctuation only seems to part the columns, as decimal commas or a stray tab do.
bool may_be_spaced(const Sample& punctuated) {
  if (punctuated.width < 2) return true;
  if (punctuated.separator == '\t' && regularity(punctuated, punctuated.body()) < 1) return true;
  const auto has_crowded_cell = [](const SampledRecord& record) {
    return std::ranges::any_of(record.cells, is_crowded);
  };
  const bool has_header = regularity(punctuated) == 1 && !has_crowded_cell(punctuated.records[0]);
  return !has_header && share_of(punctuated.records, has_crowded_cell) > 0.5;
}

/// Whether spaces give full rows wherever the punctuation does, and leave none of it in a text.
bool explains_better(const Sample& spaced, const Sample& punctuated) {
  const Records body = spaced.body();
  if (regularity(spaced, body) < 1 || body[0].line > punctuated.body()[0].line) return false;
  const auto holds_separator = [&](const std::string& cell) {
    return cell.find(punctuated.separator) != std::string::npos && !is_number(cell);
  };
  return share_of(body, [&](const SampledRecord& record) {
           return std::ranges::any_of(record.cells, holds_separator);
         }) < 0.5;
}

/// Whether the first cell of each row is a number that is larger than the one before, by at most
/// `most`.
bool first_cells_rise(Records rows, double most) {
  const auto fails_to_rise = [&](const SampledRecord& a, const SampledRecord& b) {
    const std::optional<Number> before = parse_number(a.cell(0));
    const std::optional<Number> after = parse_number(b.cell(0));
    return !before || !after || after->value <= before->value ||
           after->value > before->value + most;
  };
  return rows.size() > 2 && std::ranges::adjacent_find(rows, fails_to_rise) == rows.end();
}

/// Rows such as "1 113" are two numbers or one. The number of names, a first word that leads the
/// way like a counter, and groups that start with 0 tell which, unless they disagree.
bool parts_columns_of_numbers(const Sample& spaced, const Lines& lines) {
  const Records rows =
      Records(spaced.records).subspan(std::min<std::size_t>(spaced.records.size(), 1));
  const auto is_plain = [](const SampledRecord& row) {
    return std::ranges::none_of(row.cells, is_word);
  };
  if (regularity(spaced, rows) < 1 || !std::ranges::all_of(rows, is_plain)) return false;
  const bool has_name_for_each = spaced.records[0].cells.size() == spaced.width;
  const bool has_zeros = std::ranges::any_of(
      rows, [](const SampledRecord& row) { return row.cell(1).starts_with('0'); });
  const bool counts = rows.size() >= 5 && first_cells_rise(rows, 1);
  // Under "units sold", a first word of one digit that goes up and down is as likely the thousands.
  const auto has_one_digit = [](const SampledRecord& row) { return row.cell(0).size() == 1; };
  const bool may_be_thousands = spaced.width == 2 && std::ranges::all_of(rows, has_one_digit) &&
                                !first_cells_rise(rows, INFINITY);
  if (has_name_for_each && !has_zeros && !may_be_thousands) return true;
  if (!counts && (!has_name_for_each || has_zeros)) return false;
  fail("{}: {} could be one number or {}; pass {}, or {} for one column", lines.place(rows[0].line),
       in_quotes(joined(rows[0].cells, " ")), spaced.width,
       option_spelled("ReadOptions::separator = ' '", "--separator space"),
       option_spelled("ReadOptions::separator = no_separator", "--separator none"));
}

/// Whether lines without punctuation are columns parted by spaces, rather than one column.
bool parts_columns(const Sample& spaced, const Sample& whole, const Lines& lines,
                   const ReadOptions& options) {
  if (regularity(spaced) < 0.5) return false;
  const SampledRecord& top = whole.records[0];
  const auto is_top = [&](const std::string& name) {
    return equal_but_for_case(name, top.cell(0));
  };
  if (std::ranges::any_of(options.categorical, is_top) ||
      std::ranges::any_of(options.numeric, is_top))
    return false;
  if (whole.records.size() > 1 && is_column_of_numbers(whole))
    return parts_columns_of_numbers(spaced, lines);
  if (spaced.records[0].cells.size() > 1 || spaced.records[0].starts_with_quote) return true;
  // One word above is a title or a name. Under a name, the rows are texts such as "Flat 3".
  return share_of(spaced.body(), [](const SampledRecord& row) {
           return 2 * std::ranges::count_if(row.cells, is_word) < std::ssize(row.cells);
         }) > 0.5;
}

}  // namespace

Sample cut_at_separator(const FirstLines& first, const Lines& lines, const ReadOptions& options) {
  const std::optional<char> declared = first.empty() ? std::nullopt : declared_separator(first[0]);
  if (options.separator || declared)
    return cut_sample(first, options.separator.value_or(declared.value_or(',')), declared ? 1 : 0);
  Sample punctuated = cut_at_punctuation(first);
  if (punctuated.records.empty() || !may_be_spaced(punctuated)) return punctuated;
  Sample spaced = cut_sample(first, ' ');
  if (spaced.width < 2 || spaced.is_cut_short) return punctuated;
  const bool is_spaced = punctuated.width < 2 ? parts_columns(spaced, punctuated, lines, options)
                                              : explains_better(spaced, punctuated);
  return is_spaced ? spaced : punctuated;
}

}  // namespace weft
