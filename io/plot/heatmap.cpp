#include <weft/io/plot/axis.hpp>
#include <weft/io/plot/charts.hpp>
#include <weft/io/text/grid.hpp>

#include <algorithm>
#include <cmath>

namespace weft::plot {
namespace {

constexpr std::size_t longest_label = 18;

double widest(const std::vector<std::string>& names) {
  double width = 0;
  for (const std::string& name : names)
    width = std::max(width, text_width(name, 11, longest_label));
  return width;
}

class HeatmapPainter {
 public:
  explicit HeatmapPainter(const Heatmap& map)
      : map_(map),
        rows_(map.values.shape()[0]),
        columns_(map.values.shape()[1]),
        cell_(std::min(56.0, map.size / static_cast<double>(std::max(rows_, columns_)))),
        pitch_(map.hexagonal ? cell_ * std::sqrt(0.75) : cell_),
        left_(12 + (map.row_label.empty() ? 0 : 20) + widest(map.row_names)),
        width_(cell_ * (static_cast<double>(columns_) + (map.hexagonal ? 0.5 : 0))),
        bottom_(top + pitch_ * static_cast<double>(rows_ - 1) + cell_ * (map.hexagonal ? 1.1 : 1)),
        slanted_(widest(map.column_names) > cell_ - 2) {
    for (const double value : map.values.to_vector<double>()) range_.include(value);
    for (const std::string& name : map.categories)
      legend_.entries.push_back({name, legend_.entries.size()});
    legend_.height = std::max(bottom_ - top, 140.0);
  }

  [[nodiscard]] std::string paint() const {
    const double names =
        map_.column_names.empty() ? 0 : 16 + (slanted_ ? 0.72 * widest(map_.column_names) : 0);
    const double end = bottom_ + names + (map_.column_label.empty() ? 8 : 26);
    const double right = std::max(left_ + width_ + 12 + legend_.width(),
                                  std::min(map_.size, 16 + text_width(map_.title, 13)));
    Canvas canvas(std::max(right, left_ + 140),
                  map_.categories.empty() ? end + 32 : std::max(end, top + legend_.height),
                  map_.title);
    for (Index i = 0; i < map_.values.size(); ++i) paint_cell(canvas, i);
    for (Index i = 0; i < std::ssize(map_.row_names); ++i)
      canvas.text(left_ - 5, y_of(i), map_.row_names[i], {.anchor = Anchor::end, .size = 11},
                  longest_label);
    for (Index i = 0; i < std::ssize(map_.column_names); ++i) {
      canvas.text(x_of(0, i), bottom_ + 9, map_.column_names[i],
                  {.anchor = slanted_ ? Anchor::end : Anchor::middle,
                   .size = 11,
                   .degrees = slanted_ ? -45.0 : 0},
                  longest_label);
    }
    canvas.text(12, (top + bottom_) / 2, map_.row_label,
                {.anchor = Anchor::middle, .degrees = -90});
    canvas.text(left_ + width_ / 2, end - 14, map_.column_label, {.anchor = Anchor::middle});
    legend_.draw(canvas, left_ + width_ + 10, top);
    if (map_.categories.empty())
      canvas.level_legend(left_, end, 130, rounded(range_.low, 3), rounded(range_.high, 3));
    return canvas.finish();
  }

 private:
  static constexpr double top = 36;

  [[nodiscard]] double x_of(Index row, Index column) const {
    return left_ +
           cell_ * (static_cast<double>(column) + (map_.hexagonal && row % 2 == 1 ? 1 : 0.5));
  }
  [[nodiscard]] double y_of(Index row) const {
    return top + pitch_ * static_cast<double>(row) + cell_ / 2;
  }

  void paint_cell(Canvas& canvas, Index i) const {
    const double value = map_.values.at(i);
    const double x = x_of(i / columns_, i % columns_);
    const double y = y_of(i / columns_);
    const bool is_category = !map_.categories.empty() && !std::isnan(value);
    const std::size_t category = is_category ? static_cast<std::size_t>(value) : 0;
    const double level = is_category ? 0 : (value - range_.low) / (range_.high - range_.low);
    std::string colour = std::isnan(value) ? "#ffffff" : level_colour(level);
    if (is_category) colour = category_colour(category) + "55";
    std::string hint = is_category ? map_.categories.at(category) : rounded(value, 4);
    if (std::isnan(value) || cell_ < 12) hint.clear();
    if (map_.hexagonal) {
      canvas.hexagon(x, y, cell_, colour, hint);
    } else {
      canvas.box(x - cell_ / 2, y - cell_ / 2, cell_, cell_, colour, hint);
    }
    if (is_category && cell_ < 20) canvas.marker(x, y, category, std::round(cell_ / 4));
    if (cell_ < 14 || (is_category && cell_ < 20) || map_.cell_texts.empty() ||
        map_.cell_texts.at(i).empty())
      return;
    const double size =
        is_category ? 10 : std::min(12.0, (cell_ - 2) / text_width(map_.cell_texts[i], 1));
    canvas.text(x, y, map_.cell_texts[i],
                {.anchor = Anchor::middle, .size = size, .colour = level > 0.6 ? "#fff" : "#222"},
                is_category ? static_cast<std::size_t>(cell_ / 6) : 60);
  }

  const Heatmap& map_;
  Index rows_;
  Index columns_;
  double cell_;
  double pitch_;
  double left_;
  double width_;
  double bottom_;
  bool slanted_;
  Range range_;
  Legend legend_;
};

}  // namespace

std::string to_svg(const Heatmap& map) { return HeatmapPainter(map).paint(); }

}  // namespace weft::plot
