#include <weft/io/text/grid.hpp>
#include <weft/io/words.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace weft {
namespace {

std::size_t characters(const std::string& text) {
  return std::count_if(text.begin(), text.end(),
                       [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

std::string aligned(const Grid& grid, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : grid) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], characters(row[i]));
  }
  std::string text;
  for (const auto& row : grid) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters(row[i]), ' ');
      line += "  " + (i < text_columns ? printable(row[i]) + padding : padding + printable(row[i]));
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string rounded(double number, int precision) {
  return fmt::format("{:.{}g}", number == 0 ? 0 : number, precision);
}

}  // namespace weft
