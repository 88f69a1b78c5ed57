#pragma once

#include <weft/io/plot/svg.hpp>

#include <limits>
#include <vector>

namespace weft::plot {

/// The finite numbers seen so far.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;

  void include(double value);
};

/// Maps numbers to pixels, with ticks at round numbers.
class Scale {
 public:
  Scale(Range range, double first_pixel, double last_pixel, double margin = 0.04);

  double operator()(double value) const;
  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks() const;

 private:
  Range range_;
  double first_pixel_;
  double last_pixel_;
};

/// A list of categories' marks and names, in as many columns as its height needs.
struct Legend {
  struct Entry {
    std::string name;
    std::size_t category;
    /// Whether it is drawn as a line, and a dashed one.
    bool line = false;
    bool dashed = false;
  };

  std::vector<Entry> entries{};
  double height = 300;

  [[nodiscard]] double width() const;
  void draw(Canvas& canvas, double x, double y) const;
};

}  // namespace weft::plot
