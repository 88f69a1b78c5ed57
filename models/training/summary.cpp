#include <weft/graph/error.hpp>
#include <weft/models/training/stopping.hpp>
#include <weft/models/training/summary.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace weft {

bool has_levelled(std::span<const double> history, double tolerance, Index epochs) {
  if (tolerance <= 0 || std::ssize(history) <= epochs) return false;
  const double before = *(history.end() - epochs - 1);
  return std::all_of(history.end() - epochs, history.end(), [&](double value) {
    return std::abs(value - before) <= tolerance * std::abs(before);
  });
}

void require_finite(double loss, Index epoch) {
  if (std::isfinite(loss)) return;
  fail("training diverged in epoch {}, reaching {}; lower the rate, or scale the inputs", epoch,
       std::isnan(loss) ? "NaN" : "infinity");
}

std::string to_string(Stop stop) {
  constexpr std::array names{"settled", "goal", "early", "limit", "interrupted", "stalled"};
  return names.at(static_cast<std::size_t>(stop));
}

std::string to_string(const Summary& summary) {
  constexpr std::array reasons{"settled",           "reached the goal", "stopped early",
                               "reached its limit", "was interrupted",  "stalled"};
  const char* reason = reasons.at(static_cast<std::size_t>(summary.stop));
  if (summary.history.empty()) return fmt::format("{} after {:.3g} s", reason, summary.seconds);
  return fmt::format("{} after {} {} in {:.3g} s, at {:.6g}", reason, summary.epochs(),
                     summary.epochs() == 1 ? "epoch" : "epochs", summary.seconds, summary.loss());
}

}  // namespace weft
