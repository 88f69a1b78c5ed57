#pragma once

// What the ops on Eigen share. They work in double, on each matrix of a stack.

#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>

// Our Eigen has a namespace of its own. Its templates would otherwise be merged at link time with a
// user's, which may be built for another instruction set and another alignment.
#define Eigen weft_eigen  // NOLINT(readability-identifier-naming)
// A caller's thread may have a small stack.
#define EIGEN_STACK_ALLOCATION_LIMIT 4096
// Its blocks decide the order of sums, so they must not follow this processor's caches.
#define EIGEN_NO_CPUID
// For the loops of graph/kernels that work on its matrices.
#define EIGEN_MAX_ALIGN_BYTES 64
#include <Eigen/Core>

namespace weft {

using Matrix = Eigen::MatrixXd;
/// The operands or the results for one matrix. They keep their memory from one to the next.
using Matrices = std::array<Matrix, 3>;

inline Value matrix_transpose(const Value& x) { return swap_axes(x, -2, -1); }

inline void require_square(const Value& a) {
  require_float(a);
  if (a.rank() < 2 || a.shape()[-1] != a.shape()[-2] || is_symbolic(a.shape()[-1]))
    fail("{} is not a square matrix of fixed size", a);
}

/// A kernel that calls `work(operands, results, dtype)` of a copy of its own, for each matrix. A
/// vector is a matrix of one row.
template <class Work>
Kernel for_each_matrix(const Signature& signature, const Work& prototype) {
  const int stacked = signature.inputs[0].shape.rank() - 2;
  std::vector<std::pair<Index, Index>> sizes;
  for (const Type& input : signature.inputs) sizes.emplace_back(input.shape[-2], input.shape[-1]);
  return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
    using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return [=, count = signature.inputs[0].shape.axes(0, stacked).size(),
            outputs = 1 + signature.further_outputs.size()](Operands at) {
      Work work = prototype;
      Matrices in;
      Matrices out;
      for (Index i = 0; i < count; ++i) {
        for (std::size_t k = 0; k < sizes.size(); ++k) {
          const auto [rows, columns] = sizes[k];
          in[k] = Eigen::Map<const Rows>(at.input<T>(k) + i * rows * columns, rows, columns)
                      .template cast<double>();
        }
        work(in, out, dtype_of<T>);
        for (std::size_t k = 0; k < outputs; ++k)
          Eigen::Map<Rows>(at.output<T>(k) + i * out[k].size(), out[k].rows(), out[k].cols()) =
              out[k].template cast<T>();
      }
    };
  });
}

template <class Base>
struct MatrixOp : Base {
  using Base::Base;

  [[nodiscard]] Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  [[nodiscard]] Traits traits() const override { return {}; }
  [[nodiscard]] Split split(const Signature& signature) const override {
    if (signature.inputs[0].shape.rank() == 2) return {};
    return signature.inputs.size() == 1 ? Split::rows({0}) : Split::rows({0, 1});
  }
  [[nodiscard]] double cost(const Signature& signature) const override {
    return signature.elements() * (5 + 0.05 * static_cast<double>(signature.inputs[0].shape[-1]));
  }
};

}  // namespace weft
