#pragma once

#include <weft/graph/tensor.hpp>

#include <string>
#include <vector>

namespace weft::plot {

/// One line or cloud of points in a Chart.
struct Trace {
  /// How it is drawn.
  enum class Style : std::uint8_t {
    line,    ///< A solid line.
    dashed,  ///< A dashed line.
    points,  ///< A mark at each point.
  };

  /// For the legend; an empty one is left out of it.
  std::string name{};
  std::vector<double> x{};    ///< Of each point, across.
  std::vector<double> y{};    ///< Of each point, upwards.
  Style style = Style::line;  ///< A solid line by default.
  /// Its colour and mark.
  std::size_t category = 0;
};

/// A background of i32 categories [rows, columns] that covers a rectangle, from its top left.
struct Regions {
  Tensor categories{};  ///< Empty for no background.
  double left = 0;      ///< The x of its left edge.
  double right = 0;     ///< The x of its right edge.
  double bottom = 0;    ///< The y of its lower edge.
  double top = 0;       ///< The y of its upper edge.
  /// For each category, written on its region.
  std::vector<std::string> names{};
};

/// Lines and points between two axes. Long traces are thinned: a line keeps the extremes of each
/// stretch.
struct Chart {
  std::string title{};          ///< Above the picture.
  std::string x_label{};        ///< Below the horizontal axis.
  std::string y_label{};        ///< Beside the vertical axis.
  std::vector<Trace> traces{};  ///< Later ones are drawn on top.
  Regions regions{};            ///< Behind the traces.
};

/// A horizontal bar for each of some numbers.
struct Bars {
  std::string title{};               ///< Above the picture.
  std::string axis_label{};          ///< What the numbers measure.
  std::vector<std::string> names{};  ///< One for each bar.
  std::vector<double> values{};      ///< The length of each bar.
  /// If given, each bar gets a whisker of this length to both sides.
  std::vector<double> spreads{};
};

/// A grid of shaded cells.
struct Heatmap {
  std::string title{};  ///< Above the picture.
  /// [rows, columns]. NaN leaves a cell blank.
  Tensor values{};
  std::vector<std::string> row_names{};     ///< One for each row, or none.
  std::vector<std::string> column_names{};  ///< One for each column, or none.
  std::string row_label{};                  ///< What the rows stand for.
  std::string column_label{};               ///< What the columns stand for.
  std::vector<std::string> cell_texts{};    ///< Written in the cells, row by row; or none.
  /// If given, the values are positions among these, and are coloured and listed as categories.
  std::vector<std::string> categories{};
  bool hexagonal = false;  ///< Whether cells are hexagons, with odd rows shifted.
  /// The grid's longer side, in pixels.
  double size = 400;
};

/// The chart as a self-contained SVG picture.
std::string to_svg(const Chart& chart);
/// The same for bars.
std::string to_svg(const Bars& bars);
/// The same for a heatmap.
std::string to_svg(const Heatmap& map);

}  // namespace weft::plot
