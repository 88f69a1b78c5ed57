#include <weft/io/plot/axis.hpp>
#include <weft/io/plot/charts.hpp>
#include <weft/io/text/grid.hpp>

#include <algorithm>

namespace weft::plot {

std::string to_svg(const Bars& bars) {
  if (bars.names.size() != bars.values.size())
    fail("there are {} bars, but {} names", bars.values.size(), bars.names.size());
  constexpr double top = 34;
  constexpr double pitch = 21;
  constexpr double width = 300;
  constexpr std::size_t longest_name = 40;
  const auto spread_of = [&](std::size_t i) {
    return i < bars.spreads.size() ? bars.spreads[i] : 0;
  };
  Range range{0, 0};
  double left = 20;
  for (std::size_t i = 0; i < bars.values.size(); ++i) {
    range.include(bars.values[i] + spread_of(i));
    range.include(bars.values[i]);
    left = std::max(left, 16 + text_width(bars.names[i], 11, longest_name));
  }
  const Scale across(range, left, left + width, 0);
  const double bottom = top + pitch * static_cast<double>(bars.values.size());
  Canvas canvas(left + width + 60, bottom + 46, bars.title);
  for (const auto& [x, text] : across.ticks()) {
    canvas.line(x, top, x, bottom + 4, "#e4e4e4");
    canvas.text(x, bottom + 14, text, {.anchor = Anchor::middle, .size = 11});
  }
  canvas.text(left + width / 2, bottom + 33, bars.axis_label, {.anchor = Anchor::middle});
  for (std::size_t i = 0; i < bars.values.size(); ++i) {
    const double middle = top + pitch * (static_cast<double>(i) + 0.5);
    const double value = bars.values[i];
    canvas.text(left - 7, middle, bars.names[i], {.anchor = Anchor::end}, longest_name);
    canvas.box(across(std::min(value, 0.0)), middle - 7, std::abs(across(value) - across(0)), 14,
               "#56a0d3", bars.names[i]);
    if (spread_of(i) > 0)
      canvas.line(across(std::max(value - spread_of(i), range.low)), middle,
                  across(value + spread_of(i)), middle, "#222", 1.5);
    canvas.text(across(std::max(value + spread_of(i), 0.0)) + 5, middle, rounded(value, 3),
                {.size = 11, .halo = true});
  }
  return canvas.finish();
}

}  // namespace weft::plot
