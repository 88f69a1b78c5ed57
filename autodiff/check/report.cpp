#include <weft/autodiff/check/differences.hpp>
#include <weft/autodiff/check/report.hpp>

#include <algorithm>
#include <array>

namespace weft {

bool Report::ok() const {
  return std::none_of(findings.begin(), findings.end(),
                      [](const Finding& finding) { return finding.verdict == Verdict::wrong; });
}

std::string to_string(const Report& report) {
  constexpr std::array marks{"ok", "kink", "WRONG"};
  std::string text;
  for (const Finding& finding : report.findings) {
    text += fmt::format("{}{:<5} {}: {}", text.empty() ? "" : "\n",
                        marks.at(static_cast<std::size_t>(finding.verdict)), finding.subject,
                        finding.detail);
  }
  return text;
}

std::string entry_to_string(Index position, const Shape& shape) {
  Shape coordinates = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    coordinates = coordinates.with(axis, position % shape[axis]);
    position /= shape[axis];
  }
  return to_string(coordinates);
}

}  // namespace weft
