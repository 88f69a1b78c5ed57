#include <weft/graph/error.hpp>
#include <weft/models/training/stopping.hpp>
#include <weft/models/training/summary.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

const char* stop_in_words(Stop stop) {
  switch (stop) {
    case Stop::settled: return "settled";
    case Stop::goal: return "reached the goal";
    case Stop::early: return "stopped early";
    case Stop::limit: return "reached its limit";
    case Stop::interrupted: return "was interrupted";
    case Stop::stalled: return "stalled";
  }
  fail("the stop {} is unknown", static_cast<int>(stop));
}

}  // namespace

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
  switch (stop) {
    case Stop::settled: return "settled";
    case Stop::goal: return "goal";
    case Stop::early: return "early";
    case Stop::limit: return "limit";
    case Stop::interrupted: return "interrupted";
    case Stop::stalled: return "stalled";
  }
  fail("the stop {} is unknown", static_cast<int>(stop));
}

std::string to_string(const Summary& summary) {
  const char* reason = stop_in_words(summary.stop);
  if (summary.history.empty()) return fmt::format("{} after {:.3g} s", reason, summary.seconds);
  return fmt::format("{} after {} {} in {:.3g} s, at {:.6g}", reason, summary.epochs(),
                     summary.epochs() == 1 ? "epoch" : "epochs", summary.seconds, summary.loss());
}

}  // namespace weft
