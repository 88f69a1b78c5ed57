#include <weft/io/text/csv_sample.hpp>
#include <weft/io/text/records.hpp>
#include <weft/io/text/words.hpp>

#include <algorithm>
#include <functional>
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
    if (!std::all_of(cells.begin(), cells.end(), std::mem_fn(&std::string_view::empty))) {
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
  for (const char delimiter : {'|', ';', '\t'}) {
    if (seen.find(delimiter) == std::string::npos) continue;
    CsvSample other = parse_sample(head, 0, delimiter);
    if (regularity(other) > 0 && regularity(other) >= regularity(best)) best = std::move(other);
  }
  return best;
}

}  // namespace weft
