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

/// How a run of training went. Print it for one line.
struct Summary {
  Stop stop = Stop::limit;  ///< Why it ended.
  /// The objective on the training rows in each finished epoch.
  std::vector<double> history{};
  std::vector<double> held_out_history{};  ///< The same on any held-out rows.
  /// After early stopping, the epoch whose variables were kept, counted from 1; otherwise 0.
  Index best_epoch = 0;
  double seconds = 0;       ///< By the wall clock.
  Index partial_steps = 0;  ///< The steps of an epoch that was interrupted.
  double partial_loss = 0;  ///< The sum of the loss over their rows.
  Index partial_rows = 0;   ///< Those rows, if they came from a BatchSource.

  /// The number that were finished.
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
  Index limit = 0;  ///< The most that will be run.
  double loss = 0;  ///< The objective on the training rows.
  /// NaN without held-out rows.
  double held_out_loss = std::numeric_limits<double>::quiet_NaN();
  /// Empty in the run whose result is kept. A learner names any other, such as "trial".
  std::string_view phase{};
};

/// Follows a run of training.
using EpochCallback = std::function<void(const Epoch&)>;

/// Once this is set, from any thread or a signal handler, training ends after the current step.
using InterruptFlag = std::atomic<bool>;

/// The enumerator's name.
std::string to_string(Stop stop);
/// The epochs, the last loss and the reason for stopping.
std::string to_string(const Summary& summary);

}  // namespace weft

template <>
struct fmt::formatter<weft::Stop> : weft::detail::ToStringFormatter {};
template <>
struct fmt::formatter<weft::Summary> : weft::detail::ToStringFormatter {};
