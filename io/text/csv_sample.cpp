#include <weft/io/text/cells.hpp>
#include <weft/io/text/csv_sample.hpp>
#include <weft/io/text/records.hpp>
#include <weft/io/text/words.hpp>

#include <algorithm>
#include <map>

namespace weft {
namespace {

constexpr Index sample_bytes = Index{1} << 20;
/// Very wide tables still show this many lines, up to a bound.
constexpr std::size_t least_lines = 16;

CsvSample parse_sample(const std::vector<std::string>& lines, std::size_t skipped, char delimiter) {
  CsvSample sample{delimiter};
  RecordParser parser(delimiter);
  std::map<std::size_t, Index> widths;
  std::size_t start = skipped;
  for (std::size_t i = skipped; i < lines.size(); ++i) {
    const RecordParser::State state = parser.feed(lines[i]);
    if (state == RecordParser::State::malformed) break;
    if (state == RecordParser::State::open) continue;
    const std::vector<std::string_view>& cells = parser.cells();
    if (!all_empty(cells)) {
      sample.records.push_back({static_cast<Index>(start) + 1, {cells.begin(), cells.end()}});
      sample.bytes += parser.bytes();
      const Index count = ++widths[cells.size()];
      if (count >= widths[sample.width]) sample.width = cells.size();
    }
    start = i + 1;
  }
  return sample;
}

/// The share of rows that have the usual number of cells, if that is more than one.
double regularity(const CsvSample& sample) {
  if (sample.width < 2) return 0;
  const auto usual = std::count_if(
      sample.records.begin(), sample.records.end(),
      [&](const SampledRecord& record) { return record.cells.size() == sample.width; });
  return static_cast<double>(usual) / static_cast<double>(sample.records.size());
}

/// Whether each row under the header is one number.
bool is_one_column(const CsvSample& sample) {
  const std::vector<SampledRecord>& rows = sample.records;
  if (rows.empty()) return false;
  return std::all_of(rows.begin() + 1, rows.end(), [](const SampledRecord& row) {
    return row.cells.size() == 1 && (is_number(row.cell(0)) || is_missing_mark(row.cell(0)));
  });
}

/// The delimiter in Excel's "sep=;".
std::optional<char> declared_delimiter(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  const bool declares = line.size() >= 5 && equal_but_for_case(line.substr(0, 4), "sep=");
  return declares ? std::optional(line[4]) : std::nullopt;
}

}  // namespace

CsvSample sample_csv(Lines& lines) {
  std::vector<std::string> head;
  std::string seen;
  while (std::ssize(seen) < (head.size() < least_lines ? 8 : 1) * sample_bytes) {
    const auto line = lines.next();
    if (!line) break;
    seen.append(head.emplace_back(*line)).append("\n");
  }
  lines.put_back(seen);
  if (const auto declared = head.empty() ? std::nullopt : declared_delimiter(head[0])) {
    return parse_sample(head, 1, *declared);
  }
  // A tie goes against the comma, since it may be a decimal mark.
  CsvSample best = parse_sample(head, 0, ',');
  // Under a header without commas, they may all be within numbers.
  if (best.width > 1 && best.records[0].cells.size() == 1) {
    if (CsvSample whole = parse_sample(head, 0, ';'); is_one_column(whole)) return whole;
  }
  for (const char delimiter : {'|', ';', '\t'}) {
    if (seen.find(delimiter) == std::string::npos) continue;
    CsvSample other = parse_sample(head, 0, delimiter);
    if (regularity(other) > 0 && regularity(other) >= regularity(best)) best = std::move(other);
  }
  return best;
}

}  // namespace weft
