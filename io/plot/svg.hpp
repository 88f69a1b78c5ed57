#pragma once

#include <string>
#include <string_view>

namespace weft::plot {

/// Text that is safe within HTML and SVG, and within their quoted attributes.
std::string escaped(std::string_view text);

/// One of eight colours that colour-blind readers can tell apart (Okabe and Ito), by turns.
std::string category_colour(std::size_t category);
/// From near white at 0 to dark blue at 1.
std::string level_colour(double level);

enum class Anchor : unsigned char { start, middle, end };

struct TextStyle {
  Anchor anchor = Anchor::start;
  double size = 12;
  std::string_view colour = "#222";
  double degrees = 0;
  bool bold = false;
  /// A white outline, for text on top of a picture.
  bool halo = false;
};

/// A picture under construction, in pixels from the top left. Every text is escaped here.
class Canvas {
 public:
  Canvas(double width, double height, std::string_view title);

  /// `y` is the middle of the line. A text of more than `most` characters is cut short.
  void text(double x, double y, std::string_view text, const TextStyle& style = {},
            std::size_t most = 60);
  void line(double x1, double y1, double x2, double y2, std::string_view colour, double width = 1);
  /// `hint` shows when the pointer rests on it.
  void box(double x, double y, double width, double height, std::string_view colour,
           std::string_view hint = "", double opacity = 1);
  void hexagon(double x, double y, double width, std::string_view colour, std::string_view hint);
  /// A category's mark. Its shape changes each time the colours repeat.
  void marker(double x, double y, std::size_t category, double radius = 3);
  /// `points` is "x,y x,y ...".
  void path(std::string_view points, std::string_view colour, bool dashed);
  /// A bar of the levels, with the numbers at its ends.
  void level_legend(double x, double y, double width, std::string_view low, std::string_view high);

  [[nodiscard]] std::string finish() const { return text_ + "</svg>\n"; }

 private:
  std::string text_;
};

/// Roughly, in pixels.
double text_width(std::string_view text, double size = 12, std::size_t most = 60);

}  // namespace weft::plot
