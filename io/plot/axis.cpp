#include <weft/io/plot/axis.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace weft::plot {
namespace {

constexpr double entry_height = 17;
constexpr std::size_t most_entries = 32;
constexpr std::size_t longest_entry = 22;

double column_width(const Legend& legend) {
  double widest = 0;
  for (const Legend::Entry& entry : legend.entries)
    widest = std::max(widest, text_width(entry.name, 12, longest_entry));
  return widest + 34;
}

}  // namespace

void Range::include(double value) {
  if (!std::isfinite(value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

Scale::Scale(Range range, double first_pixel, double last_pixel, double margin)
    : range_(range), first_pixel_(first_pixel), last_pixel_(last_pixel) {
  if (range.low > range.high) range_ = {0, 1};
  const double least = std::max(1e-9 * std::abs(range_.high), 1e-200);
  const double room = range_.high - range_.low > least ? margin * (range_.high - range_.low)
                                                       : std::max(0.1 * std::abs(range_.high), 1.0);
  range_ = {range_.low - room, range_.high + room};
}

double Scale::operator()(double value) const {
  return std::lerp(first_pixel_, last_pixel_, (value - range_.low) / (range_.high - range_.low));
}

std::vector<std::pair<double, std::string>> Scale::ticks() const {
  const double rough = (range_.high - range_.low) / 7;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * power;
  for (const double multiple : {5, 2, 1})
    step = multiple * power >= rough ? multiple * power : step;
  const double largest = std::max(std::abs(range_.low), std::abs(range_.high));
  const int digits = std::max(6, static_cast<int>(std::log10(largest / step)) + 2);
  std::vector<std::pair<double, std::string>> marks;
  for (int i = 0; i < 12; ++i) {
    const double value = (std::ceil(range_.low / step) + i) * step;
    if (value <= range_.high)
      marks.emplace_back((*this)(value), fmt::format("{:.{}g}", value == 0 ? 0 : value, digits));
  }
  return marks;
}

double Legend::width() const {
  const auto shown = static_cast<double>(std::min(entries.size(), most_entries + 1));
  return std::ceil(shown / std::floor(height / entry_height)) * column_width(*this);
}

void Legend::draw(Canvas& canvas, double x, double y) const {
  const auto per_column = static_cast<std::size_t>(height / entry_height);
  for (std::size_t i = 0; i < std::min(entries.size(), most_entries + 1); ++i) {
    const std::size_t column = i / per_column;
    const double left = x + static_cast<double>(column) * column_width(*this);
    const double middle = y + entry_height * (static_cast<double>(i % per_column) + 0.5);
    const Entry& entry = entries[i];
    if (i == most_entries) {
      canvas.text(left, middle, fmt::format("+{}", entries.size() - i));
      break;
    }
    if (entry.line) {
      canvas.path(fmt::format("{:.1f},{:.1f} {:.1f},{:.1f}", left, middle, left + 18, middle),
                  category_colour(entry.category), entry.dashed);
    } else {
      canvas.marker(left + 9, middle, entry.category, 4);
    }
    canvas.text(left + 23, middle, entry.name, {}, longest_entry);
  }
}

}  // namespace weft::plot
