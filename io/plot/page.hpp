#pragma once

#include <weft/io/text/grid.hpp>

namespace weft::plot {

/// An HTML page that needs no network and runs no script. All text is escaped.
class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  /// The first row and the first column are headers.
  void table(const Grid& cells);
  /// Pictures from `to_svg`, side by side where there is room.
  void figures(const std::vector<std::string>& pictures);

  [[nodiscard]] std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace weft::plot
