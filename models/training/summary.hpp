#pragma once

#include <weft/graph/format.hpp>
#include <weft/graph/shape.hpp>

#include <atomic>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace weft {

/// Why training ended.
enum class Stop : std::uint8_t {
  settled,      ///< The objective stopped changing, and the point passed a test of optimality.
  goal,         ///< It reached the goal.
  early,        ///< More training made it worse on held-out rows.
  limit,        ///< All the epochs that were allowed have run.
  interrupted,  ///< The caller asked.
  stalled,      ///< The objective stopped changing, but the point did not pass that test.
};

struct Summary {
  Stop stop = Stop::limit;
  /// The objective in each finished epoch, on the training rows and on any held-out ones.
  std::vector<double> history{};
  std::vector<double> held_out_history{};
  /// After early stopping, the epoch whose variables were kept, counted from 1; otherwise 0.
  Index best_epoch = 0;
  double seconds = 0;
  /// The steps of an epoch that was interrupted, and the sum of the loss over their rows.
  Index partial_steps = 0;
  double partial_loss = 0;

  [[nodiscard]] Index epochs() const { return std::ssize(history); }
  /// The objective in the last epoch, or NaN if there was none.
  [[nodiscard]] double loss() const {
    return history.empty() ? std::numeric_limits<double>::quiet_NaN() : history.back();
  }
};

/// What a callback is told after each epoch.
struct Epoch {
  /// Counted from 1.
  Index number = 0;
  Index limit = 0;
  double loss = 0;
  /// NaN without held-out rows.
  double held_out_loss = std::numeric_limits<double>::quiet_NaN();
  /// Empty in the run whose result is kept. A learner names any other, such as "trial".
  std::string_view phase{};
};

using EpochCallback = std::function<void(const Epoch&)>;

/// Once this is set, from any thread or a signal handler, training ends after the current step.
using InterruptFlag = std::atomic<bool>;

inline bool is_raised(const InterruptFlag* flag) {
  return flag != nullptr && flag->load(std::memory_order_relaxed);
}

/// Whether each of the last `epochs` values is within `tolerance` of the one before them all,
/// relative to its size.
bool has_levelled(std::span<const double> history, double tolerance, Index epochs = 3);

/// Throws an Error that names the epoch and a remedy unless `loss` is finite.
void require_finite(double loss, Index epoch);

std::string to_string(Stop stop);
std::string to_string(const Summary& summary);

}  // namespace weft

template <>
struct fmt::formatter<weft::Stop> : weft::ToStringFormatter {};
template <>
struct fmt::formatter<weft::Summary> : weft::ToStringFormatter {};
