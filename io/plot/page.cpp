#include <weft/io/plot/page.hpp>
#include <weft/io/plot/svg.hpp>

#include <fmt/ranges.h>

namespace weft::plot {
namespace {

constexpr std::string_view style_sheet = R"(
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #222; background: #fff; max-width: 1240px; margin: 2em auto; padding: 0 1em; }
h1, p { overflow-wrap: anywhere; }
h1 { font-size: 1.5em; }
h2 { font-size: 1.15em; margin-top: 1.8em; border-bottom: 1px solid #ddd; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
td, th { padding: .25em .9em; border-bottom: 1px solid #e4e4e4; text-align: right; }
th:first-child { text-align: left; font-weight: normal; padding-left: 0; }
.figures { display: flex; flex-wrap: wrap; gap: 1.2em; align-items: flex-start; margin: 1em 0; }
svg { max-width: 100%; height: auto; }
)";

}  // namespace

void Page::heading(std::string_view text) { body_ += fmt::format("<h2>{}</h2>\n", escaped(text)); }

void Page::paragraph(std::string_view text) { body_ += fmt::format("<p>{}</p>\n", escaped(text)); }

void Page::table(const Grid& cells) {
  body_ += "<table>\n";
  for (std::size_t row = 0; row < cells.size(); ++row) {
    body_ += "<tr>";
    for (std::size_t column = 0; column < cells[row].size(); ++column) {
      body_ += fmt::format("<{0}>{1}</{0}>", row == 0 || column == 0 ? "th" : "td",
                           escaped(cells[row][column]));
    }
    body_ += "</tr>\n";
  }
  body_ += "</table>\n";
}

void Page::figures(const std::vector<std::string>& pictures) {
  if (!pictures.empty())
    body_ += fmt::format("<div class=\"figures\">\n{}</div>\n", fmt::join(pictures, ""));
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
{2}</html>
)",
                     escaped(title_), style_sheet, body_);
}

}  // namespace weft::plot
