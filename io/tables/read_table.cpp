#include <weft/io/array_reader.hpp>
#include <weft/io/arrays.hpp>
#include <weft/io/limits.hpp>
#include <weft/io/tables/other_formats.hpp>
#include <weft/io/tables/read_table.hpp>
#include <weft/io/text/arff.hpp>
#include <weft/io/text/delimited.hpp>
#include <weft/io/text/libsvm.hpp>
#include <weft/io/text/pak.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// For formats whose numbers are not read cell by cell.
Table without_codes(Table table, const ReadOptions& options) {
  if (options.missing.empty()) return table;
  const MissingMarks marks(options);
  for (Column& column : table.columns) {
    if (column.kind() != Column::Kind::numbers) continue;
    std::vector<double> numbers(column.numbers().begin(), column.numbers().end());
    std::ranges::replace_if(numbers, [&](double x) { return marks.is_code(x); }, std::nan(""));
    column = Column::of_numbers(column.name(), std::move(numbers));
  }
  return table;
}

/// Each rank keeps other rows, so only the files' bytes show that they read one table.
void require_ranks_to_share(const InputFile& file, const ReadOptions& options) {
  if (options.ranks) options.ranks->require_same("the table " + file.name(), file.checksum());
}

Tensor read_labels(const ReadOptions& options) {
  if (options.labels.empty()) return {};
  InputFile file(options.labels, options.ranks != nullptr);
  refuse_other_formats(file);
  Tensor labels = read_array(file);
  require_ranks_to_share(file, options);
  return labels;
}

Table read_arrays(InputFile& file, const ReadOptions& options) {
  const Tensor inputs = read_array(file);
  if (inputs.shape().rank() == 0 || inputs.shape().axes(1).size() > limits::columns) {
    fail("{} has shape {}, but a table needs rows of at most {} numbers", file.name(),
         inputs.shape(), limits::columns);
  }
  const Tensor labels = read_labels(options);
  if (!options.ranks || (labels.size() > 0 && labels.size() != inputs.shape()[0]))
    return to_table(inputs, labels);
  Shard shard = Shard::dealt(options.ranks, inputs.shape()[0]);
  Table table = to_table(select_rows(inputs, shard.numbers),
                         labels.size() > 0 ? select_rows(labels, shard.numbers) : labels);
  table.shard = std::move(shard);
  return table;
}

Table read_text(InputFile& file, const ReadOptions& options) {
  refuse_other_formats(file);
  if (!options.labels.empty())
    fail("{} is not IDX or .npy, so its labels must be one of its columns", file.name());
  Lines lines(file, options.encoding);
  const Layout layout = decide_layout(lines, options);
  Table table = [&] {
    switch (layout.format) {
      case Layout::Format::arff: return read_arff(lines, options);
      case Layout::Format::libsvm: return without_codes(read_libsvm(lines, options), options);
      case Layout::Format::pak: return read_pak(lines, options);
      default: return read_delimited(lines, layout, options, file.size());
    }
  }();
  table.notices.insert(table.notices.begin(), layout.notices.begin(), layout.notices.end());
  return table;
}

/// A line for each option.
std::string describe(const ReadOptions& options) {
  const auto or_auto = [](const auto& option) { return option ? std::to_string(*option) : "auto"; };
  return joined(
      {"encoding " + options.encoding, "header " + or_auto(options.header),
       "decimal mark " + or_auto(options.decimal_mark), "separator " + or_auto(options.separator),
       "categorical " + joined(options.categorical, ","), "numeric " + joined(options.numeric, ","),
       "literal " + joined(options.literal, ","), "missing " + joined(options.missing, ","),
       fmt::format("labels {}", !options.labels.empty()),
       fmt::format("multiline {}", options.multiline),
       fmt::format("empty rows {}", options.keeps_empty_rows)},
      "\n");
}

}  // namespace

Table read_table(const std::string& path, const ReadOptions& options) {
  if (options.ranks) options.ranks->require_same("the options for reading", describe(options));
  InputFile file(path, options.ranks != nullptr);
  Table table = starts_as_array(file) ? without_codes(read_arrays(file, options), options)
                                      : read_text(file, options);
  require_ranks_to_share(file, options);
  table.source = file.name();
  table.missing_marks = options.missing;
  return table;
}

}  // namespace weft
