#pragma once

#include <weft/models/training/batches.hpp>
#include <weft/models/training/line_search.hpp>
#include <weft/models/training/quasi_newton.hpp>
#include <weft/models/training/summary.hpp>

namespace weft::detail {

/// What `QuasiNewtonSearch::test_optimality` found. None of it depends on the units of a weight,
/// and all is in the units of the loss.
struct Optimality {
  /// The loss as it ended.
  double loss = 0;
  /// By how much the loss fell.
  double gain = 0;
  /// Half the squared Newton decrement, from the diagonal of the Hessian. It vanishes at a smooth
  /// minimum, but not at a kink or at the edge of the loss's domain.
  double predicted_reduction = 0;
  /// What rounding alone can hide.
  double resolution = 0;
  /// False at a peak or a saddle, and on a plateau.
  bool has_positive_curvature = true;

  /// Nothing if it gained more than `most_gain`, so that there is reason to go on.
  [[nodiscard]] std::optional<Stop> verdict(double most_gain, double most_predicted) const;
};

/// L-BFGS on some data, from the weights as they are.
class QuasiNewtonSearch {
 public:
  /// The steps of L-BFGS in a test of optimality.
  static constexpr int lookahead = 10;

  /// The loss is the mean over minibatches of `batch_size` rows; 0 takes all at once.
  QuasiNewtonSearch(const QuasiNewton& programs, std::vector<Tensor> data, Index batch_size = 0,
                    Shard shard = {});

  /// Measures the loss and the gradient here, and says whether both are finite.
  bool measure();
  [[nodiscard]] double loss() const { return loss_; }

  /// Starts afresh: with the first scales, and with no pairs for the next step.
  void forget();
  /// Takes one step, and gives its gain; or stays, and gives nothing.
  std::optional<double> step();

  /// The test of optimality. It scales each weight by the curvature along it, and takes `lookahead`
  /// steps. Unless those gain more than `enough`, Newton's steps follow, and a search for downward
  /// curvature. The weights stay where that ends.
  Optimality test_optimality(double enough, const InterruptFlag* interrupt = nullptr);

 private:
  /// The scaled Hessian A, known by its products with vectors.
  struct HessianOperator {
    const Curvature& programs;
    Batches batches;
    const InterruptFlag* interrupt;
    Random random{0};

    /// Sets `programs.product` to A times `programs.direction`, over all rows.
    void multiply() { sum_over_rows(batches, programs.product); }
  };

  static double sum_over_rows(Batches& batches, const Value& sum);
  LinePoint evaluate_at(double distance);
  void equilibrate_scales(HessianOperator& hessian);
  /// Gives the last curvature that it met, which is the first that is not positive.
  double run_conjugate_gradients(HessianOperator& hessian, bool for_the_gradient);
  /// Whether it did.
  bool run_down_tail();
  void escape_saddle(HessianOperator& hessian, Optimality& found);
  /// These give their gain.
  double look_ahead(const InterruptFlag* interrupt);
  double take_newton_steps(HessianOperator& hessian);
  std::optional<double> follow_line(double slope);
  [[nodiscard]] Tensor scalar(double number) const;

  const QuasiNewton& programs_;
  std::vector<Tensor> data_;
  Index batch_size_;
  Shard shard_;
  Batches batches_;
  LineSearch search_;
  double loss_ = 0;
  bool remembers_ = true;
};

/// L-BFGS on a private copy of an objective, for testing the points that other methods reach. It
/// moves the same weights, but adds nothing to their graph.
class OptimalityTest {
 public:
  /// `objective` has the objective as its first output, and the weights as the others.
  OptimalityTest(const Computation& objective, bool maximizes, std::vector<Tensor> data,
                 Index batch_size = 0, Shard shard = {});

  /// Nothing if the gradient is not finite here. See QuasiNewtonSearch::test_optimality.
  std::optional<Optimality> run(double enough, const InterruptFlag* interrupt = nullptr);

 private:
  QuasiNewton programs_;
  QuasiNewtonSearch search_;
};

}  // namespace weft::detail
