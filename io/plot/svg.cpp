#include <weft/io/plot/svg.hpp>
#include <weft/io/words.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace weft::plot {
namespace {

constexpr std::array palette{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                             "#56b4e9", "#d55e00", "#222222", "#c9bd1e"};

std::string shortened(std::string_view text, std::size_t most) {
  const std::string cut = fmt::format("{:.{}}", text, most);
  return cut.size() == text.size() ? cut : fmt::format("{:.{}}\u2026", text, most - 1);
}

/// The end of an element, with a tooltip if there is one.
std::string closing(std::string_view element, std::string_view hint) {
  return hint.empty() ? "/>\n" : fmt::format("><title>{}</title></{}>\n", escaped(hint), element);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    result += std::string_view("<>&\"'").find(c) == std::string_view::npos
                  ? std::string(1, c)
                  : fmt::format("&#{};", int{c});
  }
  return result;
}

std::string category_colour(std::size_t category) { return palette.at(category % palette.size()); }

std::string level_colour(double level) {
  constexpr std::array<std::array<double, 3>, 3> stops{
      {{247, 251, 255}, {96, 166, 210}, {8, 48, 107}}};
  const double place = 2 * (level > 0 ? std::min(level, 1.0) : 0);
  const std::size_t low = place < 1 ? 0 : 1;
  std::string colour = "#";
  for (std::size_t i = 0; i < 3; ++i) {
    colour += fmt::format("{:02x}", std::lround(std::lerp(stops.at(low)[i], stops.at(low + 1)[i],
                                                          place - static_cast<double>(low))));
  }
  return colour;
}

double text_width(std::string_view text, double size, std::size_t most) {
  return 0.62 * size * static_cast<double>(std::min(text.size(), most));
}

Canvas::Canvas(double width, double height, std::string_view title)
    : text_(fmt::format(
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:.0f}\" height=\"{1:.0f}\" "
          "viewBox=\"0 0 {0:.0f} {1:.0f}\" "
          "role=\"img\" aria-label=\"{2}\" font-family=\"Helvetica, Arial, sans-serif\">\n",
          width, height, escaped(title))) {
  box(0, 0, width, height, "#fff");
  text(8, 16, title, {.size = 14, .bold = true}, static_cast<std::size_t>(width / 7.6));
}

void Canvas::text(double x, double y, std::string_view text, const TextStyle& style,
                  std::size_t most) {
  constexpr std::array anchors{"start", "middle", "end"};
  text_ += fmt::format(
      R"(<text x="{:.1f}" y="{:.1f}" dy=".35em" font-size="{:.3g}" text-anchor="{}" fill="{}")", x,
      y, style.size, anchors.at(static_cast<std::size_t>(style.anchor)), style.colour);
  if (style.degrees != 0)
    text_ += fmt::format(" transform=\"rotate({} {:.1f} {:.1f})\"", style.degrees, x, y);
  if (style.bold) text_ += R"( font-weight="bold")";
  if (style.halo) text_ += R"( stroke="#fff" stroke-width="3" paint-order="stroke")";
  text_ += fmt::format(">{}</text>\n", escaped(shortened(text, std::max<std::size_t>(most, 2))));
}

void Canvas::line(double x1, double y1, double x2, double y2, std::string_view colour,
                  double width) {
  text_ +=
      fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"{}\" stroke-width=\"{}\"/>\n",
                  x1, y1, x2, y2, colour, width);
}

void Canvas::box(double x, double y, double width, double height, std::string_view colour,
                 std::string_view hint, double opacity) {
  text_ += fmt::format(
      R"(<rect x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" fill="{}" shape-rendering="crispEdges")",
      x, y, width, height, colour);
  text_ += (opacity < 1 ? fmt::format(" opacity=\"{}\"", opacity) : "") + closing("rect", hint);
}

void Canvas::hexagon(double x, double y, double width, std::string_view colour,
                     std::string_view hint) {
  const double side = width / std::sqrt(3.0);
  text_ +=
      fmt::format(
          R"(<path d="M{0:.1f} {1:.1f}l{2:.1f} {3:.1f}v{4:.1f}l-{2:.1f} {3:.1f}l-{2:.1f} -{3:.1f}v-{4:.1f}z" fill="{5}")",
          x, y - side, width / 2, side / 2, side, colour) +
      closing("path", hint);
}

void Canvas::marker(double x, double y, std::size_t category, double radius) {
  const std::array<std::string, 4> outlines{
      fmt::format("m-{0} 0a{0} {0} 0 1 0 {1} 0a{0} {0} 0 1 0 -{1} 0", radius, 2 * radius),
      fmt::format("m-{0} -{0}h{1}v{1}h-{1}z", radius, 2 * radius),
      fmt::format("m0 -{0:.1f}l{0:.1f} {1:.1f}h-{1:.1f}z", 1.2 * radius, 2.4 * radius),
      fmt::format("m0 -{0:.1f}l{0:.1f} {0:.1f}l-{0:.1f} {0:.1f}l-{0:.1f} -{0:.1f}z", 1.3 * radius)};
  text_ += fmt::format("<path d=\"M{:.1f} {:.1f}{}\" fill=\"{}\" opacity=\".8\"/>\n", x, y,
                       outlines.at(category / palette.size() % outlines.size()),
                       category_colour(category));
}

void Canvas::path(std::string_view points, std::string_view colour, bool dashed) {
  text_ += fmt::format(
      "<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.8\" "
      "stroke-linejoin=\"round\"{}/>\n",
      points, colour, dashed ? R"( stroke-dasharray="5 3")" : "");
}

void Canvas::level_legend(double x, double y, double width, std::string_view low,
                          std::string_view high) {
  constexpr int steps = 24;
  for (int i = 0; i < steps; ++i)
    box(x + width * i / steps, y, width / steps + 0.5, 8, level_colour(i / (steps - 1.0)));
  text(x, y + 18, low, {.size = 11});
  text(x + width, y + 18, high, {.anchor = Anchor::end, .size = 11});
}

}  // namespace weft::plot
