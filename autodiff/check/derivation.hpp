#pragma once

#include <weft/autodiff/check/report.hpp>

#include <functional>

namespace weft {

/// Gives the elements, in row-major order, of the loss or of anything that it depends on.
using Lookup = std::function<std::vector<double>(const Value&)>;
/// A gradient in plain C++: the elements of the claimed derivative, in row-major order.
using Derivation = std::function<std::vector<double>(const Lookup&)>;

/// Holds a hand-derived formula for d loss / d x against finite differences and against `grad`.
/// If they differ by a sign, a constant factor or a transposition, the report says so.
Report check_derivation(const Traced& loss, const Value& x, const Value& claimed,
                        const Feeds& feeds = {}, const CheckOptions& options = {});
/// The same for a formula in plain C++.
Report check_derivation(const Traced& loss, const Value& x, const Derivation& claimed,
                        const Feeds& feeds = {}, const CheckOptions& options = {});

}  // namespace weft
