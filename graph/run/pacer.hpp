#pragma once

#include <algorithm>
#include <chrono>

namespace weft::detail {

/// Finds out whether a short step is faster on many threads or on one. That depends on how far
/// apart the cores are and on what else runs, so it tries the other way now and then. Either way
/// gives the same bits.
class Pacer {
 public:
  /// In nanoseconds. Longer steps have gained from threads wherever we measured.
  static constexpr double longest_step = 400'000;

  /// Whether to share this step.
  bool begin_step() {
    if (is_on_trial()) start_ = Clock::now();
    return is_trying_the_other() ? !shares_ : shares_;
  }

  void end_step() {
    // The first steps of each way move weights between caches and wake threads.
    const bool is_warm = turn_ % trial_steps >= trial_steps / 2;
    if (is_on_trial() && is_warm)
      (is_trying_the_other() ? other_time_ : usual_time_) += Clock::now() - start_;
    turn_ = (turn_ + 1) % round_steps_;
    if (turn_ == 2 * trial_steps) keep_the_faster_way();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int trial_steps = 8;
  /// One trial can mislead, as when a thread is slow to wake. So the next comes soon, and they get
  /// rarer only while they agree.
  static constexpr int shortest_round = 32;
  static constexpr int longest_round = 512;

  /// Each round opens with a trial: some steps the usual way, and then as many the other way.
  [[nodiscard]] bool is_on_trial() const { return turn_ < 2 * trial_steps; }
  [[nodiscard]] bool is_trying_the_other() const { return is_on_trial() && turn_ >= trial_steps; }

  void keep_the_faster_way() {
    const bool changes = other_time_ < usual_time_;
    if (changes) shares_ = !shares_;
    round_steps_ = changes ? shortest_round : std::min(2 * round_steps_, longest_round);
    usual_time_ = other_time_ = {};
  }

  bool shares_ = true;
  int turn_ = 0;
  int round_steps_ = shortest_round;
  Clock::time_point start_;
  Clock::duration usual_time_{};
  Clock::duration other_time_{};
};

}  // namespace weft::detail
