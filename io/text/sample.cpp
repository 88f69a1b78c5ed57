#include <weft/io/text/cells.hpp>
#include <weft/io/text/records.hpp>
#include <weft/io/text/sample.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <map>
#include <utility>

namespace weft {
namespace {

constexpr Index sample_bytes = Index{1} << 20;
/// Very wide tables still show this many lines, up to a bound.
constexpr std::size_t least_lines = 16;

/// A lone mark before the first name is no cell of its own.
std::optional<SampledRecord> cut_remark(std::string_view line, Index number, char separator) {
  RecordParser parser(separator);
  if (separator == ' ') line = trimmed(line).substr(1);
  if (line.find('\0') != std::string_view::npos ||
      parser.feed(line) != RecordParser::State::complete)
    return std::nullopt;
  SampledRecord remark{number, {parser.cells().begin(), parser.cells().end()}};
  for (std::string& cell : remark.cells) {
    if (separator == ' ' && cell.ends_with(',')) cell.pop_back();
  }
  remark.reads_like_prose = line.find(", ") != std::string_view::npos;
  return remark;
}

}  // namespace

bool is_remark(std::string_view line, char separator) {
  line = trimmed(line);
  return !line.empty() && comment_marks.find(line[0]) != std::string_view::npos &&
         (line.size() == 1 || line[1] == ' ' || line[1] == line[0] ||
          (separator == ' ' && line[0] == '%'));
}

bool is_rule(std::string_view line) {
  return line.find_first_not_of("-=+|:,; \t") == std::string_view::npos &&
         (line.find("---") != std::string_view::npos || line.find("===") != std::string_view::npos);
}

FirstLines peek_first_lines(Lines& lines) {
  FirstLines first;
  std::string seen;
  std::size_t rows = 0;
  while (std::ssize(seen) < (rows < least_lines ? 8 : 1) * sample_bytes) {
    const auto line = lines.next(comment_marks);
    if (!line) break;
    seen.append(first.emplace_back(*line)).append("\n");
    rows += is_remark(*line, ',') ? 0 : 1;
  }
  lines.put_back(seen);
  return first;
}

Records Sample::body() const {
  return {std::ranges::find(records, width, [](const SampledRecord& r) { return r.cells.size(); }),
          records.end()};
}

Sample cut_sample(const FirstLines& lines, char separator, std::size_t skipped_lines) {
  Sample sample{separator, static_cast<Index>(skipped_lines)};
  RecordParser parser(separator);
  std::map<std::size_t, Index> widths;
  std::vector<std::size_t> remarks;
  std::size_t start = skipped_lines;
  for (std::size_t i = start; i < lines.size(); ++i) {
    const bool underlines = !sample.records.empty() &&
                            std::cmp_equal(sample.records.back().line, i) &&
                            std::ranges::none_of(sample.records.back().cells, is_number) &&
                            sample.width > 1 && is_rule(lines[i]);
    if (i == start && (underlines || is_remark(lines[i], separator))) {
      if (sample.records.empty() && trimmed(lines[i]).size() > 1) remarks.push_back(i);
      ++start;
      continue;
    }
    const RecordParser::State state = parser.feed(lines[i]);
    sample.is_cut_short = state == RecordParser::State::malformed;
    if (sample.is_cut_short) break;
    if (state == RecordParser::State::open) continue;
    const Cells cells = parser.cells();
    if (!all_empty(cells)) {
      sample.records.push_back({static_cast<Index>(start) + 1,
                                {cells.begin(), cells.end()},
                                lines[start].starts_with('"')});
      sample.bytes += parser.bytes();
      // What may be a comment has a say only if there is little else.
      const Index count = widths[cells.size()] += cells[0].starts_with('#') ? 1 : 1000;
      if (count >= widths[sample.width]) sample.width = cells.size();
    }
    start = i + 1;
  }
  // Of the last few that have the table's width, the one with fewest numbers.
  const auto numbers_in = [](const SampledRecord& record) {
    return std::ranges::count_if(record.cells, is_number);
  };
  for (const std::size_t i :
       std::span(remarks).last(std::min<std::size_t>(remarks.size(), separator == ' ' ? 1 : 4))) {
    std::optional<SampledRecord> remark =
        cut_remark(lines[i], static_cast<Index>(i) + 1, separator);
    if (remark && remark->cells.size() == sample.width &&
        (!sample.remark || numbers_in(*remark) <= numbers_in(*sample.remark)))
      sample.remark = std::move(remark);
  }
  std::erase_if(sample.records, [&](const SampledRecord& record) {
    return record.cells[0].starts_with('#') && record.cells.size() != sample.width;
  });
  return sample;
}

}  // namespace weft
