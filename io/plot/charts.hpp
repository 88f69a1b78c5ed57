#pragma once

// Pictures as self-contained SVG text.

#include <weft/graph/tensor.hpp>

#include <string>
#include <vector>

namespace weft::plot {

struct Trace {
  enum class Style : std::uint8_t { line, dashed, points };

  /// For the legend; an empty one is left out of it.
  std::string name{};
  std::vector<double> x{};
  std::vector<double> y{};
  Style style = Style::line;
  /// Its colour and mark.
  std::size_t category = 0;
};

/// A background of i32 categories [rows, columns] that covers a rectangle, from its top left.
struct Regions {
  Tensor categories{};
  double left = 0;
  double right = 0;
  double bottom = 0;
  double top = 0;
  /// For each category, written on its region.
  std::vector<std::string> names{};
};

/// Long traces are thinned: a line keeps the extremes of each stretch.
struct Chart {
  std::string title{};
  std::string x_label{};
  std::string y_label{};
  std::vector<Trace> traces{};
  Regions regions{};
};

struct Bars {
  std::string title{};
  std::string axis_label{};
  std::vector<std::string> names{};
  std::vector<double> values{};
  /// If given, each bar gets a whisker of this length to both sides.
  std::vector<double> spreads{};
};

/// A grid of shaded cells.
struct Heatmap {
  std::string title{};
  /// [rows, columns]. NaN leaves a cell blank.
  Tensor values{};
  /// Each of these may be empty.
  std::vector<std::string> row_names{};
  std::vector<std::string> column_names{};
  std::string row_label{};
  std::string column_label{};
  std::vector<std::string> cell_texts{};
  /// If given, the values are positions among these, and are coloured and listed as categories.
  std::vector<std::string> categories{};
  bool hexagonal = false;
  /// The grid's longer side, in pixels.
  double size = 400;
};

std::string to_svg(const Chart& chart);
std::string to_svg(const Bars& bars);
std::string to_svg(const Heatmap& map);

}  // namespace weft::plot
