#include <weft/io/text/arff.hpp>
#include <weft/io/text/heading.hpp>
#include <weft/io/text/layout.hpp>
#include <weft/io/text/libsvm.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/text/pak.hpp>
#include <weft/io/text/separator.hpp>
#include <weft/io/text/survey.hpp>
#include <weft/io/text/table_builder.hpp>
#include <weft/io/words.hpp>

namespace weft {
namespace {

Notices remarks_on(const Sample& sample, const Heading& heading, const Lines& lines,
                   const ReadOptions& options) {
  Notices notices;
  if (sample.separator == ' ' && !options.separator)
    notices.push_back(fmt::format("{} is read as {} parted by spaces", lines.name(),
                                  counted(static_cast<Index>(sample.width), "column")));
  if (heading.line == 0 && !options.header) {
    notices.push_back(fmt::format(
        "{} is taken as data, so the columns are x1, x2, ...{}; {} takes it as their names",
        lines.place(heading.rows[0].line),
        heading.last_title > 0 ? ", and the text above it is skipped" : "",
        option_spelled("ReadOptions::header = true", "--header")));
  } else if (heading.last_title > 0) {
    notices.push_back(fmt::format("{} is taken as the header; the text above it is skipped",
                                  lines.place(heading.line)));
  } else if (sample.remark && heading.line == sample.remark->line) {
    notices.push_back(
        fmt::format("the comment in {} is taken as the header", lines.place(heading.line)));
  }
  if (heading.has_row_names) {
    notices.push_back(
        fmt::format("the header in {} is one name short, so each row's first cell is taken as its "
                    "name, as in R",
                    lines.place(heading.line)));
  }
  return notices;
}

Layout delimited_layout(const FirstLines& first, const Lines& lines, const ReadOptions& options) {
  const Sample sample = cut_at_separator(first, lines, options);
  if (sample.records.empty())
    fail("{} holds no table: it is empty, or its first quote is never closed", lines.name());
  require_table_size(lines, 0, static_cast<Index>(sample.width));
  const Heading heading = find_heading(sample, lines, options);
  const bool has_header = heading.line > 0;
  const std::size_t width = has_header ? heading.names.size() : sample.width;
  require_table_size(lines, 0, static_cast<Index>(width));

  Layout layout{
      .notices = remarks_on(sample, heading, lines, options),
      .separator = sample.separator,
      .header_line = heading.line,
      .first_data_line = std::max({heading.line, heading.last_title, sample.skipped_lines}) + 1,
      .width = width,
      .columns = plan_columns(heading.rows, width, sample.separator, options),
      .bytes_per_row =
          static_cast<double>(sample.bytes) / static_cast<double>(sample.records.size())};
  const auto has_name = [&](std::size_t i) { return has_header && !heading.names[i].empty(); };
  while (layout.width > 1 && layout.columns[layout.width - 1].holds == Holds::unknown &&
         !has_name(layout.width - 1))
    --layout.width;
  for (std::size_t i = 0; i < width; ++i) {
    layout.columns[i].name =
        has_name(i) ? heading.names[i] : fmt::format("{}{}", has_header ? "unnamed " : "x", i + 1);
    layout.is_declared.push_back(has_header ? has_name(i) : i < layout.width);
  }
  return layout;
}

}  // namespace

Layout decide_layout(Lines& lines, const ReadOptions& options) {
  const FirstLines first = peek_first_lines(lines);
  const auto with_notice = [&](Layout::Format format, std::string_view how) {
    return Layout{format, {fmt::format("{} is read as {}", lines.name(), how)}};
  };
  if (starts_as_arff(first)) return {Layout::Format::arff};
  if (options.separator) return delimited_layout(first, lines, options);
  if (starts_as_libsvm(first)) {
    return with_notice(
        Layout::Format::libsvm,
        "libsvm's sparse lines: index 1 is column x1, and the last column is the label");
  }
  if (starts_as_pak(first))
    return with_notice(Layout::Format::pak,
                       "SOM_PAK or LVQ_PAK data, whose first line is the number of inputs");
  return delimited_layout(first, lines, options);
}

}  // namespace weft
