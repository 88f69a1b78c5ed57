#pragma once

#include <weft/graph/value.hpp>

#include <functional>

namespace weft {

/// Builds K(x_i, z_j), [m, n], from rows x [m, features] and z [n, features].
using SvmKernel = std::function<Value(const Value& x, const Value& z)>;

/// x.z
SvmKernel linear_kernel();
/// (gamma x.z + offset)^degree
SvmKernel polynomial_kernel(double gamma, double offset, Index degree);
/// exp(-gamma |x - z|^2)
SvmKernel gaussian_kernel(double gamma);

}  // namespace weft
