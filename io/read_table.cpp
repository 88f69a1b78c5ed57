#include <weft/io/arrays.hpp>
#include <weft/io/limits.hpp>
#include <weft/io/read_table.hpp>
#include <weft/io/text/arff.hpp>
#include <weft/io/text/csv.hpp>
#include <weft/io/text/words.hpp>

namespace weft {
namespace {

/// Whether the first line that is not blank or a comment opens an ARFF header.
bool starts_as_arff(Lines& lines) {
  std::string seen;
  bool found = false;
  while (const auto line = std::ssize(seen) < limits::cell_bytes ? lines.next() : std::nullopt) {
    seen.append(*line).append("\n");
    const std::string_view text = trimmed(*line);
    if (text.empty() || text.starts_with('%')) continue;
    found = equal_but_for_case(text.substr(0, 9), "@relation");
    break;
  }
  lines.put_back(seen);
  return found;
}

Table read_arrays(InputFile& file, const ReadOptions& options) {
  const Tensor inputs = read_array(file);
  if (inputs.shape().rank() == 0 || inputs.shape().axes(1).size() > limits::columns) {
    fail("{} has shape {}, but a table needs rows of at most {} numbers", file.name(),
         inputs.shape(), limits::columns);
  }
  const Tensor labels = options.labels.empty() ? Tensor() : read_array(options.labels);
  if (!options.ranks || (labels.size() > 0 && labels.size() != inputs.shape()[0]))
    return to_table(inputs, labels);
  Shard shard = Shard::dealt(options.ranks, inputs.shape()[0]);
  Table table = to_table(select_rows(inputs, shard.numbers),
                         labels.size() > 0 ? select_rows(labels, shard.numbers) : labels);
  table.shard = std::move(shard);
  return table;
}

Table read_any(InputFile& file, const ReadOptions& options) {
  if (starts_as_array(file)) return read_arrays(file, options);
  if (!options.labels.empty())
    fail("{} is not IDX or .npy, so its labels must be one of its columns", file.name());
  if (file.peek(4) == "PK\x03\x04")
    fail("{} is a workbook or a zip archive; save the table as CSV", file.name());
  Lines lines(file, options.encoding);
  return starts_as_arff(lines) ? read_arff(lines, options) : read_csv(lines, options, file.size());
}

}  // namespace

Table read_table(const std::string& path, const ReadOptions& options) {
  InputFile file(path);
  Table table = read_any(file, options);
  table.source = file.name();
  return table;
}

}  // namespace weft
