#pragma once

#include <weft/models/layers/dense.hpp>
#include <weft/ops/functions.hpp>

namespace weft {

/// The shape of a sparsely gated layer.
struct SparseExpertsOptions {
  Index experts = 8;  ///< Each is a network with one hidden layer.
  Index top = 2;      ///< How many of them a row goes through.
  Index hidden = 0;   ///< The units of each; by default four times the width.
  Index outputs = 0;  ///< By default the width.
  std::function<Value(const Value&)> activation = gelu;  ///< Of the hidden units.
  std::string name{};                                    ///< An empty one picks a free one.
};

/// What a sparsely gated layer gives.
struct SparseExperts {
  /// [..., outputs].
  Value output;
  /// A scalar that is 1 if the experts are used evenly, and grows to experts / top if they are not
  /// (Fedus, Zoph and Shazeer 2022). Add about 0.01 of it to the loss.
  Value balance;
  /// The experts of each row, from the likeliest down, as i32 [..., top].
  Value choices;
};

/// A gate picks the `top` experts for each row of x [..., width], and only those are run (Shazeer
/// and others 2017). Their outputs are weighted by the gate's softmax over them; or, if there is
/// one, by its probability among all, so that the gate still learns.
SparseExperts sparse_experts(const Traced& x, const SparseExpertsOptions& options = {});

}  // namespace weft
