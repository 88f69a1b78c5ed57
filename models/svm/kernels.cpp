#include <weft/models/svm/kernel_rows.hpp>
#include <weft/models/svm/kernels.hpp>
#include <weft/ops/ops.hpp>

namespace weft {

SvmKernel linear_kernel() {
  return [](const Value& x, const Value& z) { return matmul(x, transpose(z)); };
}

SvmKernel polynomial_kernel(double gamma, double offset, Index degree) {
  return [=](const Value& x, const Value& z) {
    return pow(gamma * matmul(x, transpose(z)) + offset, degree);
  };
}

SvmKernel gaussian_kernel(double gamma) {
  return [=](const Value& x, const Value& z) { return exp(-gamma * squared_distance(x, z)); };
}

Value kernel_matrix(const SvmKernel& kernel, const Value& x, const Value& z) {
  Value matrix = kernel(x, z);
  const Type wanted{{x.shape()[0], z.shape()[0]}, x.dtype()};
  if (matrix.type() != wanted)
    fail("svm: the kernel must give {} for {} and {}, not {}", wanted, x, z, matrix.type());
  return matrix;
}

}  // namespace weft
