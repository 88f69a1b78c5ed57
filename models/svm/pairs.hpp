#pragma once

#include <weft/models/interface/learner.hpp>
#include <weft/models/svm/svm.hpp>

namespace weft {

/// Solves a machine for each pair of classes, in parallel. The tensors are the support "vectors",
/// their "rows", "counts" by class, "multipliers", "biases" [classes, classes] and the "kkt_gap".
Learned train_pairs(const Training& training, const SvmKernel& kernel, const SvmOptions& options);

}  // namespace weft
