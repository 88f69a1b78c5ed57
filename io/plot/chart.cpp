#include <weft/io/plot/axis.hpp>
#include <weft/io/plot/charts.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace weft::plot {
namespace {

constexpr double top = 36;
constexpr double plot_width = 420;
constexpr double plot_height = 290;
constexpr std::size_t most_points = 2000;

void draw_line(Canvas& canvas, const Trace& trace, const Scale& across, const Scale& up) {
  std::string points;
  const std::size_t stretch = trace.y.size() / 500 + 1;
  for (std::size_t first = 0; first < trace.y.size(); first += stretch) {
    const auto [low, high] = std::minmax_element(
        trace.y.data() + first, trace.y.data() + std::min(first + stretch, trace.y.size()));
    for (const double* y : {std::min(low, high), std::max(low, high)}) {
      if (std::isfinite(*y))
        points += fmt::format("{:.1f},{:.1f} ", across(trace.x[y - trace.y.data()]), up(*y));
      if (low == high) break;
    }
  }
  canvas.path(points, category_colour(trace.category), trace.style == Trace::Style::dashed);
}

void draw_traces(Canvas& canvas, const std::vector<Trace>& traces, const Scale& across,
                 const Scale& up) {
  std::size_t dots = 0;
  for (const Trace& trace : traces)
    dots += trace.style == Trace::Style::points ? trace.x.size() : 0;
  for (const Trace& trace : traces) {
    if (trace.style != Trace::Style::points && trace.x.size() > 1) {
      draw_line(canvas, trace, across, up);
      continue;
    }
    for (std::size_t i = 0; i < trace.x.size(); i += dots / (most_points + 1) + 1) {
      if (std::isfinite(trace.x[i] + trace.y[i]))
        canvas.marker(across(trace.x[i]), up(trace.y[i]), trace.category, dots > 600 ? 2 : 3);
    }
  }
}

/// Runs of one category along a row are drawn as one box.
void draw_regions(Canvas& canvas, const Regions& regions, double left) {
  constexpr std::array tints{0.22, 0.45, 0.09, 0.62};  // For the categories that share a colour.
  const auto cells = regions.categories.elements<std::int32_t>();
  const Index columns = regions.categories.shape()[1];
  const double width = plot_width / static_cast<double>(columns);
  const double height = plot_height / static_cast<double>(regions.categories.shape()[0]);
  for (Index first = 0, last = 0; first < std::ssize(cells); first = last) {
    for (++last; last % columns != 0 && cells[last] == cells[first];) ++last;
    const Index row = first / columns;
    canvas.box(left + width * static_cast<double>(first % columns),
               top + height * static_cast<double>(row), width * static_cast<double>(last - first),
               height, category_colour(cells[first]), "",
               tints.at(cells[first] / 8 % tints.size()));
  }
}

/// Each name goes on the cell of its region that is nearest to the region's middle.
void name_regions(Canvas& canvas, const Regions& regions, double left) {
  const Index columns = regions.categories.shape()[1];
  std::map<std::int32_t, std::vector<std::pair<double, double>>> places;
  for (Index i = 0; i < regions.categories.size(); ++i) {
    const Index row = i / columns;
    places[regions.categories.elements<std::int32_t>()[i]].emplace_back(
        plot_width * (static_cast<double>(i % columns) + 0.5) / static_cast<double>(columns),
        plot_height * (static_cast<double>(row) + 0.5) /
            static_cast<double>(regions.categories.shape()[0]));
  }
  for (const auto& [category, cells] : places) {
    if (category >= std::ssize(regions.names) ||
        std::ssize(cells) * 200 < regions.categories.size())
      continue;
    std::pair<double, double> middle;
    for (const auto& [x, y] : cells)
      middle = {middle.first + x / static_cast<double>(cells.size()),
                middle.second + y / static_cast<double>(cells.size())};
    const auto [x, y] = std::ranges::min(cells, {}, [&](const auto& cell) {
      return std::hypot(cell.first - middle.first, cell.second - middle.second);
    });
    canvas.text(left + x, top + y, regions.names[category],
                {.anchor = Anchor::middle, .bold = true, .halo = true}, 14);
  }
}

}  // namespace

std::string to_svg(const Chart& chart) {
  Range xs;
  Range ys;
  Legend legend{.height = plot_height};
  for (const Trace& trace : chart.traces) {
    if (trace.x.size() != trace.y.size())
      fail("a trace has {} values of x, but {} of y", trace.x.size(), trace.y.size());
    for (const double x : trace.x) xs.include(x);
    for (const double y : trace.y) ys.include(y);
    const bool is_line = trace.style != Trace::Style::points && trace.x.size() > 1;
    if (!trace.name.empty())
      legend.entries.push_back(
          {trace.name, trace.category, is_line, trace.style == Trace::Style::dashed});
  }
  const Regions& regions = chart.regions;
  const bool has_regions = regions.categories.size() > 0;
  const double margin = has_regions ? 0 : 0.04;
  const Scale up(has_regions ? Range{regions.bottom, regions.top} : ys, top + plot_height, top,
                 margin);
  double left = 50;
  for (const auto& [y, text] : up.ticks()) left = std::max(left, 32 + text_width(text, 11));
  const Scale across(has_regions ? Range{regions.left, regions.right} : xs, left, left + plot_width,
                     margin);

  Canvas canvas(left + plot_width + 24 + legend.width(), top + plot_height + 48, chart.title);
  if (has_regions) draw_regions(canvas, regions, left);
  for (const auto& [y, text] : up.ticks()) {
    canvas.line(left - 4, y, has_regions ? left : left + plot_width, y,
                has_regions ? "#555" : "#e4e4e4");
    canvas.text(left - 7, y, text, {.anchor = Anchor::end, .size = 11});
  }
  double last_label = 0;
  for (const auto& [x, text] : across.ticks()) {
    canvas.line(x, top + plot_height, x, top + plot_height + 4, "#555");
    if (x - last_label < text_width(text, 11) + 4) continue;
    canvas.text(last_label = x, top + plot_height + 14, text,
                {.anchor = Anchor::middle, .size = 11});
  }
  canvas.line(left, top, left, top + plot_height, "#555");
  canvas.line(left, top + plot_height, left + plot_width, top + plot_height, "#555");
  canvas.text(left + plot_width / 2, top + plot_height + 34, chart.x_label,
              {.anchor = Anchor::middle});
  canvas.text(12, top + plot_height / 2, chart.y_label, {.anchor = Anchor::middle, .degrees = -90},
              44);
  draw_traces(canvas, chart.traces, across, up);
  if (has_regions) name_regions(canvas, regions, left);
  legend.draw(canvas, left + plot_width + 14, top);
  return canvas.finish();
}

}  // namespace weft::plot
