#pragma once

#include <weft/autodiff/check/probe.hpp>

#include <functional>

namespace weft {

/// Gives a supposed gradient at the probe's current point.
using Claim = std::function<Tensor(Probe&)>;

/// Holds a claimed gradient of `objective` by `x` against finite differences. The finding lacks its
/// subject. The probe ends where it began.
Finding compare_with_differences(Probe& probe, const Value& objective, const Value& x,
                                 const Claim& claim, const CheckOptions& options);

/// The sum of `x` times fixed random weights: a scalar whose gradient tests all of a Jacobian.
Value random_projection(const Value& x, const Sizes& sizes, std::uint64_t seed);

/// A position in row-major order as coordinates: "[2, 0]".
std::string entry_to_string(Index position, const Shape& shape);

}  // namespace weft
