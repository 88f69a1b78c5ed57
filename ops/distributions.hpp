#pragma once

#include <weft/ops/operand.hpp>

// Logarithms of densities and probabilities, element by element. Their arguments broadcast, and may
// be numbers or i32. Outside a distribution's support the result is -infinity, with no gradient;
// for parameters that it cannot have, NaN.

namespace weft {

/// The normal distribution with this standard deviation.
Value normal_logpdf(const Operand& x, const Operand& mean = 0, const Operand& scale = 1);

/// For x and the mean of [..., d], and a positive definite covariance of [..., d, d]. The leading
/// axes broadcast, and are those of the result.
Value multivariate_normal_logpdf(const Traced& x, const Traced& mean, const Traced& covariance);

/// Student's t with `degrees` of freedom.
Value student_t_logpdf(const Operand& x, const Operand& degrees, const Operand& location = 0,
                       const Operand& scale = 1);

/// The gamma distribution, whose mean is shape times scale.
Value gamma_logpdf(const Operand& x, const Operand& shape, const Operand& scale = 1);

/// The beta distribution, whose mean is a / (a + b).
Value beta_logpdf(const Operand& x, const Operand& a, const Operand& b);

/// Along the last axis, where x should add up to 1. The result does not have that axis.
Value dirichlet_logpdf(const Traced& x, const Traced& concentrations);

/// The Poisson distribution.
Value poisson_logpmf(const Operand& count, const Operand& mean);

/// The negative binomial distribution, whose variance is mean + mean^2 / size. SciPy's n is the
/// size, and its p is size / (size + mean).
Value negative_binomial_logpmf(const Operand& count, const Operand& size, const Operand& mean);

/// The successes in some trials, each with this probability.
Value binomial_logpmf(const Operand& count, const Operand& trials, const Operand& probability);
/// The same from ln(p / (1 - p)), which holds where p would round to 1.
Value binomial_logit_logpmf(const Operand& count, const Operand& trials, const Operand& logit);

/// ln softmax(logits)[label], for i32 labels that broadcast with the leading axes of the logits.
Value categorical_logpmf(const Traced& labels, const Traced& logits);

/// An i32 label for each row of logits, drawn by their softmax. It is new at each call of a
/// program. A row with NaN, +infinity or nothing but -infinity is an error.
Value random_categorical(const Traced& logits);

}  // namespace weft
