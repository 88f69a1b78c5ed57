#pragma once

#include <array>
#include <chrono>

namespace weft::compiler {

/// Finds out whether a short step is faster on many threads or on one. That depends on how far
/// apart the cores are and on what else runs, so it tries the other way now and then. Either way
/// gives the same bits.
class Pacer {
 public:
  /// In nanoseconds. Longer steps have gained from threads wherever we measured.
  static constexpr double longest_step = 400'000;

  /// Whether to share this step.
  bool begin_step() {
    if (turn_ < 2 * trial_steps) start_ = Clock::now();
    return is_trying_the_other() != shares_;
  }

  void end_step() {
    // The first steps of each way move weights between caches and wake threads.
    if (turn_ < 2 * trial_steps && turn_ % trial_steps >= trial_steps / 2) {
      times_[is_trying_the_other() ? 1 : 0] += Clock::now() - start_;
    }
    if (++turn_ == 2 * trial_steps) {
      shares_ = shares_ != (times_[1] < times_[0]);
      times_ = {};
    }
    turn_ %= round_steps;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int trial_steps = 8;
  static constexpr int round_steps = 512;

  [[nodiscard]] bool is_trying_the_other() const { return turn_ / trial_steps == 1; }

  bool shares_ = true;
  int turn_ = 0;
  Clock::time_point start_;
  std::array<Clock::duration, 2> times_{};
};

}  // namespace weft::compiler
