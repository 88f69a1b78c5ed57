#include <weft/models/svm/smo.hpp>
#include <weft/models/training/stopping.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// The least curvature, for duplicate points and kernels that are not positive.
constexpr double least_curvature = 1e-12;
constexpr Index iterations_between_shrinking = 64;

/// A multiplier that may still move.
struct Active {
  /// y_i - sum_j beta_j K_ij.
  double gradient;
  /// 0 if it can rise or fall, and infinity if not. Adding these spares the loops a branch.
  float barred_up;
  float barred_down;
  float diagonal;
  std::int32_t row;
};

class Solver {
 public:
  Solver(const DualProblem& problem, KernelRows& rows)
      : problem_(problem), rows_(rows), beta_(problem.bounds.size()) {}

  DualSolution solve() {
    Stop stop = Stop::settled;
    activate_all();
    for (Index iteration = 1; !is_optimal(); ++iteration) {
      if (iteration > problem_.max_iterations || is_raised(problem_.interrupt)) {
        stop = is_raised(problem_.interrupt) ? Stop::interrupted : Stop::limit;
        activate_all();
        break;
      }
      if (iteration % iterations_between_shrinking == 0) shrink();
      step();
    }
    return solution(stop);
  }

 private:
  [[nodiscard]] double high(std::int32_t row) const { return std::max(problem_.bounds[row], 0.0); }
  [[nodiscard]] double low(std::int32_t row) const { return std::min(problem_.bounds[row], 0.0); }
  [[nodiscard]] double gap() const { return highest_ - lowest_; }

  void set_beta(Active& one, double beta) {
    beta_[one.row] = beta;
    one.barred_up = beta < high(one.row) ? 0 : INFINITY;
    one.barred_down = beta > low(one.row) ? 0 : INFINITY;
  }

  /// Lowers each gradient by `change` of it, and finds the steepest ways up and down.
  template <class Change>
  void update_gradients(const Change& change) {
    double highest = -infinity;
    double lowest = infinity;
    for (Active& one : active_) {
      one.gradient -= change(one.row);
      if (one.gradient - one.barred_up > highest) [[unlikely]] {
        highest = one.gradient;
        steepest_ = &one;
      }
      if (one.gradient + one.barred_down < lowest) [[unlikely]]
        lowest = one.gradient;
    }
    highest_ = highest;
    lowest_ = lowest;
  }

  /// Brings back what was shrunk, with gradients computed afresh.
  void activate_all() {
    std::vector<double> outputs(beta_.size());
    for (std::int32_t row = 0; row < std::ssize(beta_); ++row) {
      if (beta_[row] == 0) continue;
      std::vector<std::int32_t> uncached;
      for (std::int32_t next = row;
           !rows_.has(row) && next < std::ssize(beta_) && std::ssize(uncached) < KernelRows::block;
           ++next) {
        if (beta_[next] != 0 && !rows_.has(next)) uncached.push_back(next);
      }
      if (!uncached.empty()) rows_.compute(uncached);
      const float* kernel = rows_[row];
      for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] += beta_[row] * kernel[i];
    }
    active_.clear();
    for (std::int32_t row = 0; row < std::ssize(beta_); ++row) {
      const double gradient = std::copysign(1.0, problem_.bounds[row]) - outputs[row];
      if (!std::isfinite(gradient)) fail("svm: the kernel gave a value that is not finite");
      active_.push_back({gradient, 0, 0, static_cast<float>(problem_.diagonal[row]), row});
      set_beta(active_.back(), beta_[row]);
    }
    update_gradients([](std::int32_t) { return 0.0; });
  }

  bool is_optimal() {
    if (gap() > problem_.tolerance) return false;
    activate_all();
    return gap() <= problem_.tolerance;
  }

  /// Sets aside multipliers at a bound that no partner could move.
  void shrink() {
    std::erase_if(active_, [&](const Active& one) {
      return (one.barred_up != 0 && one.gradient > highest_) ||
             (one.barred_down != 0 && one.gradient < lowest_);
    });
    update_gradients([](std::int32_t) { return 0.0; });
  }

  /// If the row must be computed, so are those of the worst violators, which will soon be needed.
  const float* row_of(const Active& wanted) {
    if (rows_.has(wanted.row)) return rows_[wanted.row];
    const double middle = (highest_ + lowest_) / 2;
    std::vector<std::pair<double, std::int32_t>> uncached;
    for (const Active& one : active_) {
      const double violation =
          std::max(one.gradient - one.barred_up - middle, middle - one.gradient - one.barred_down);
      if (violation > 0 && one.row != wanted.row && !rows_.has(one.row))
        uncached.emplace_back(-violation, one.row);
    }
    const auto end = uncached.begin() + std::min(std::ssize(uncached), KernelRows::block - 1);
    std::nth_element(uncached.begin(), end, uncached.end());
    std::vector<std::int32_t> block{wanted.row};
    for (auto next = uncached.begin(); next != end; ++next) block.push_back(next->second);
    rows_.compute(block);
    return rows_[wanted.row];
  }

  /// Raises the steepest multiplier, and lowers the partner with which that gains most.
  void step() {
    Active& up = *steepest_;
    const float* k_up = row_of(up);
    const auto curvature = [&](const Active& one) {
      return std::max(double{up.diagonal} + one.diagonal - 2.0 * k_up[one.row], least_curvature);
    };
    Active* down = nullptr;
    double best_gain = 0;
    for (Active& one : active_) {
      const double drop = highest_ - one.gradient - one.barred_down;
      // drop^2 / curvature > best_gain, without dividing; a negative drop keeps its sign and fails.
      if (drop * std::abs(drop) > best_gain * curvature(one)) [[unlikely]] {
        best_gain = drop * drop / curvature(one);
        down = &one;
      }
    }
    if (down == nullptr) fail("svm: the kernel gave a value that is not finite");
    const float* k_down = row_of(*down);
    const double room_up = high(up.row) - beta_[up.row];
    const double room_down = beta_[down->row] - low(down->row);
    const double move =
        std::min({(up.gradient - down->gradient) / curvature(*down), room_up, room_down});
    set_beta(up, move == room_up ? high(up.row) : beta_[up.row] + move);
    set_beta(*down, move == room_down ? low(down->row) : beta_[down->row] - move);
    update_gradients([=](std::int32_t row) { return move * (double{k_up[row]} - k_down[row]); });
  }

  [[nodiscard]] DualSolution solution(Stop stop) const {
    DualSolution result{.beta = beta_, .gap = std::max(gap(), 0.0), .stop = stop};
    double free = 0;
    for (const Active& one : active_) {
      if (one.barred_up != 0 || one.barred_down != 0) continue;
      result.bias += one.gradient;
      ++free;
    }
    result.bias = free > 0 ? result.bias / free : (highest_ + lowest_) / 2;
    return result;
  }

  const DualProblem& problem_;
  KernelRows& rows_;
  std::vector<double> beta_;
  std::vector<Active> active_;
  Active* steepest_ = nullptr;
  double highest_ = 0;
  double lowest_ = 0;
};

}  // namespace

DualSolution solve_dual(const DualProblem& problem, KernelRows& rows) {
  return Solver(problem, rows).solve();
}

}  // namespace weft
