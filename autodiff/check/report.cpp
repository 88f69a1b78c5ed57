#include <weft/autodiff/check/differences.hpp>
#include <weft/autodiff/check/report.hpp>

#include <algorithm>

namespace weft {
namespace {

const char* mark_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::right: return "ok";
    case Verdict::kink: return "kink";
    case Verdict::wrong: return "WRONG";
  }
  fail("the verdict {} is unknown", static_cast<int>(verdict));
}

}  // namespace

bool Report::ok() const {
  return std::none_of(findings.begin(), findings.end(),
                      [](const Finding& finding) { return finding.verdict == Verdict::wrong; });
}

std::string to_string(const Report& report) {
  std::string text;
  for (const Finding& finding : report.findings) {
    text += fmt::format("{}{:<5} {}: {}", text.empty() ? "" : "\n", mark_of(finding.verdict),
                        finding.subject, finding.detail);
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
