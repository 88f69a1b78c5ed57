#pragma once

#include <weft/models/svm/kernel_rows.hpp>
#include <weft/models/training/summary.hpp>

namespace weft {

/// The dual of a soft-margin machine, in terms of beta_i = y_i lambda_i: maximise
/// sum y_i beta_i - 1/2 sum beta_i beta_j K_ij, with sum beta_i = 0.
struct DualProblem {
  /// y_i C_i. Each beta lies between this and 0.
  std::vector<double> bounds;
  std::vector<double> diagonal;
  /// It is solved once no pair violates the KKT conditions by more than this.
  double tolerance = 1e-3;
  Index max_iterations = 0;
  const InterruptFlag* interrupt = nullptr;
};

struct DualSolution {
  std::vector<double> beta{};
  double bias = 0;
  /// The largest violation of the KKT conditions that is left.
  double gap = 0;
  Stop stop = Stop::settled;
};

/// Sequential minimal optimisation (Platt 1998), with second-order working sets (Fan, Chen and Lin
/// 2005) and shrinking (Joachims 1999).
DualSolution solve_dual(const DualProblem& problem, KernelRows& rows);

}  // namespace weft
