#include <weft/io/output_file.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/write_table.hpp>

#include <csv.h>

namespace weft {
namespace {

std::string cell_of(std::string text) {
  const std::size_t lead = text.find_first_not_of(' ');
  const bool runs = lead != std::string::npos &&
                    std::string_view("=+-@\t\r\n").find(text[lead]) != std::string::npos;
  if (runs && !parse_number(text)) text.insert(0, "'");
  // A spreadsheet may split at a semicolon or a tab too, and run what follows.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

}  // namespace

void write_csv(const std::string& path, const Table& table) {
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
        line += cell_of(row < 0 ? column.name() : column.text(row));
      }
    }
    file.write(line.append(line.empty() ? "NA\n" : "\n"));
  }
  file.commit();
}

}  // namespace weft
