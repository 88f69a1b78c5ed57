#pragma once

// Eigen views of Weft's memory. Only programs that include this header need Eigen.

#include <weft/ops/custom_op.hpp>

#include <Eigen/Core>

namespace weft {

/// An Eigen matrix that is laid out as a tensor is.
template <class T>
using RowMatrix =
    Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
/// Eigen's view of memory that it does not own. It is read-only for a const T.
template <class T>
using MatrixView =
    Eigen::Map<std::conditional_t<std::is_const_v<T>, const RowMatrix<T>, RowMatrix<T>>>;

/// The first axis gives the rows and all others the columns, so a vector is one column.
template <class T>
MatrixView<T> as_matrix(const View<T>& view) {
  const Shape& shape = view.shape;
  return {view.elements.data(), shape.rank() == 0 ? 1 : shape[0], shape.axes(1).size()};
}

/// The same for a tensor's own elements.
template <Element T>
MatrixView<T> as_matrix(Tensor& tensor) {
  return as_matrix(View<T>{tensor.elements<T>(), tensor.shape()});
}

/// The same, read-only.
template <Element T>
MatrixView<const T> as_matrix(const Tensor& tensor) {
  return as_matrix(View<const T>{tensor.elements<T>(), tensor.shape()});
}

/// A view of a temporary would dangle. Name the tensor.
template <Element T>
void as_matrix(const Tensor&& tensor) = delete;

/// A copy of any Eigen matrix or expression, of shape [rows, columns].
template <class Derived>
Tensor to_tensor(const Eigen::MatrixBase<Derived>& matrix) {
  using T = typename Derived::Scalar;
  Tensor tensor = Tensor::uninitialized({{matrix.rows(), matrix.cols()}, dtype_of<T>});
  as_matrix<T>(tensor) = matrix;
  return tensor;
}

}  // namespace weft
