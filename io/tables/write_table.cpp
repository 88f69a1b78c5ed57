#include <weft/io/output_file.hpp>
#include <weft/io/tables/write_table.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>

#include <csv.h>

namespace weft {
namespace {

/// A sign alone, or before a number, is no formula.
bool would_run(std::string_view text) {
  const std::size_t lead = text.find_first_not_of(' ');
  return lead != std::string_view::npos &&
         std::string_view("=+-@\t\r\n").find(text[lead]) != std::string_view::npos && text != "+" &&
         text != "-" && !parse_number(text);
}

std::string cell_of(std::string text) {
  // A spreadsheet may split at a semicolon or a tab too, and run what follows.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

}  // namespace

Notices write_csv(const std::string& path, const Table& table, const WriteOptions& options) {
  Notices notices;
  const auto guarded = [&](std::string text) {
    if (options.exact_text || !would_run(text)) return text;
    if (notices.empty()) {
      notices.push_back(
          fmt::format("text such as {} is written after an apostrophe, so that no spreadsheet runs "
                      "it; {} leaves it as it is",
                      in_quotes(text), option("WriteOptions::exact_text")));
    }
    return "'" + text;
  };
  OutputFile file(path);
  const Index rows = table.rows();
  std::string line;
  for (Index row = -1; row < rows; ++row) {
    line.clear();
    for (const Column& column : table.columns) {
      if (&column != table.columns.data()) line += ',';
      if (row >= 0 && column.kind() == Column::Kind::numbers) {
        line += column.text(row);
      } else {
        line += cell_of(guarded(row < 0 ? column.name() : column.text(row)));
      }
    }
    file.write(line.append(line.empty() ? "NA\n" : "\n"));
  }
  file.commit();
  return notices;
}

}  // namespace weft
