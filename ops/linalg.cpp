#include <weft/ops/arithmetic.hpp>
#include <weft/ops/linalg.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>

// Our Eigen has a namespace of its own. Its templates would otherwise be merged at link time with a
// user's, which may be built for another instruction set and another alignment.
#define Eigen weft_eigen  // NOLINT(readability-identifier-naming)
// A caller's thread may have a small stack.
#define EIGEN_STACK_ALLOCATION_LIMIT 4096
// Its blocks decide the order of sums, so they must not follow this processor's caches.
#define EIGEN_NO_CPUID
#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace weft {
namespace {

using Matrix = Eigen::MatrixXd;

template <class T>
using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Value matrix_transpose(const Value& x) { return swap_axes(x, -2, -1); }

/// Whether `a`, whose elimination gave these pivots, is singular but for rounding. A small pivot
/// alone may only mean that rows or columns differ in scale, so it is judged with those balanced.
/// `dtype` is the type whose rounding counts.
bool is_singular(const Matrix& a, const Eigen::VectorXd& pivots, DType dtype = DType::f64) {
  if (a.size() == 0 || !a.allFinite()) return false;
  const double least = pivots.cwiseAbs().minCoeff();
  if (least > (dtype == DType::f32 ? 1e-5 : 1e-8) * a.cwiseAbs().maxCoeff()) return false;
  if (least == 0) return true;
  Matrix balanced = a;
  // Each round halves the imbalance, in powers of two, which round nothing (Ruiz 2001).
  const auto inverse_root = [](double size) { return std::ldexp(1.0, -std::ilogb(size) / 2); };
  for (int round = 0; round < 8; ++round) {
    const Eigen::VectorXd rows = balanced.cwiseAbs().rowwise().maxCoeff().unaryExpr(inverse_root);
    const Eigen::RowVectorXd columns =
        balanced.cwiseAbs().colwise().maxCoeff().unaryExpr(inverse_root);
    balanced = rows.asDiagonal() * balanced * columns.asDiagonal();
  }
  const Eigen::PartialPivLU<Matrix> lu(balanced);
  if ((lu.matrixLU().diagonal().array() == 0).any()) return true;
  // Double must be able to solve it. And a matrix in f32 must be further from a singular one than
  // rounding has moved its entries, which are now at most about 1.
  const double distance = lu.rcond() * balanced.cwiseAbs().colwise().sum().maxCoeff();
  return !(lu.rcond() >= std::numeric_limits<double>::epsilon()) ||
         (dtype == DType::f32 && distance < 0x1p-24);
}

/// A constant matrix like those of `a`, with `below` under the diagonal and `on` along it.
Value triangle(const Value& a, double below, double on) {
  const Index n = a.shape()[-1];
  std::vector<double> elements(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) elements[i * n + j] = i == j ? on : below;
  }
  return a.graph().constant(Tensor::from(elements, {n, n}).cast(a.dtype()));
}

/// An op that is a function of each matrix in a stack, and of a right-hand side if it has one.
struct MatrixOp : BuiltinOp {
  using BuiltinOp::BuiltinOp;

  [[nodiscard]] virtual Matrix compute(const Matrix& a, const Matrix& b, DType dtype) const = 0;

  static void require_square(const Value& a) {
    require_float(a);
    if (a.rank() < 2 || a.shape()[-1] != a.shape()[-2] || is_symbolic(a.shape()[-1])) {
      fail("{} is not a square matrix of fixed size", a);
    }
  }

  Kernel kernel(const Signature& signature) const override {
    const Shape& shape = signature.inputs[0].shape;
    const Index count = shape.axes(0, shape.rank() - 2).size();
    const Index n = shape[-1];
    const Index m = signature.inputs.size() > 1 ? signature.inputs[1].shape[-1] : 0;
    return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [=, this](Operands at) {
        const auto read = [&](std::size_t input, Index i, Index columns) -> Matrix {
          return Eigen::Map<const Rows<T>>(at.input<T>(input) + i * n * columns, n, columns)
              .template cast<double>();
        };
        for (Index i = 0; i < count; ++i) {
          const Matrix result =
              compute(read(0, i, n), m > 0 ? read(1, i, m) : Matrix(), dtype_of<T>);
          Eigen::Map<Rows<T>>(at.output<T>() + i * result.size(), result.rows(), result.cols()) =
              result.cast<T>();
        }
      };
    });
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  Traits traits() const override { return {}; }
  Split split(const Signature& signature) const override {
    if (signature.inputs[0].shape.rank() == 2) return {};
    return signature.inputs.size() == 1 ? Split::rows({0}) : Split::rows({0, 1});
  }
  double cost(const Signature& signature) const override {
    return signature.elements() * (5 + 0.05 * static_cast<double>(signature.inputs[0].shape[-1]));
  }
};

struct Solve final : MatrixOp {
  Solve() : MatrixOp(kinds::solve) {}

  Type infer(const Inputs& inputs) const override {
    const Value& a = inputs[0];
    const Value& b = inputs[1];
    require_square(a);
    require_same_dtype(a, b);
    if (b.rank() != a.rank() || b.shape().with(-1, 0) != a.shape().with(-1, 0)) {
      fail("{} does not have a row for each row of {}", b, a);
    }
    return b.type();
  }
  Matrix compute(const Matrix& a, const Matrix& b, DType dtype) const override {
    const Eigen::PartialPivLU<Matrix> lu(a);
    if (is_singular(a, lu.matrixLU().diagonal(), dtype)) {
      fail("solve: the matrix is singular; add a small multiple of the identity");
    }
    return lu.solve(b);
  }
  /// One matrix is factored once, for the columns of all rows.
  Value vmap(const Mapping& at) const override {
    if (at.is_mapped[0] || at.node.rank() > 2) return with_leading_rows(at);
    const Value sides = swap_axes(at.inputs[1], 0, 1);
    const Shape& shape = sides.shape();
    const Value columns = reshape(sides, {shape[0], shape.axes(1).elements()});
    return swap_axes(reshape(solve(at.inputs[0], columns), shape), 0, 1);
  }
  Value gradient(const Backward& at) const override {
    const Value by_b = solve(matrix_transpose(at.inputs[0]), at.adjoint);
    return at.input == 1 ? by_b : -matmul(by_b, matrix_transpose(at.output));
  }
};

struct Cholesky final : MatrixOp {
  Cholesky() : MatrixOp(kinds::cholesky) {}

  Type infer(const Inputs& inputs) const override {
    require_square(inputs[0]);
    return inputs[0].type();
  }
  Matrix compute(const Matrix& a, const Matrix& /*b*/, DType /*dtype*/) const override {
    const Matrix symmetric = (a + a.transpose()) / 2;
    const Eigen::LLT<Matrix> factors(symmetric);
    if (factors.info() != Eigen::Success ||
        is_singular(symmetric, factors.matrixLLT().diagonal().cwiseAbs2())) {
      fail("cholesky: the matrix is not positive definite; add a small multiple of the identity");
    }
    return factors.matrixL();
  }
  /// The symmetric part of L^-T P L^-1, where P is the lower triangle of L^T dL with its diagonal
  /// halved (Murray 2016).
  Value gradient(const Backward& at) const override {
    const Value upper = matrix_transpose(at.output);
    const Value p = matmul(upper, at.adjoint) * triangle(upper, 1, 0.5);
    const Value s = solve(upper, matrix_transpose(solve(upper, p)));
    return 0.5 * (s + matrix_transpose(s));
  }
};

struct LogDeterminant final : MatrixOp {
  LogDeterminant() : MatrixOp(kinds::logdet) {}

  Type infer(const Inputs& inputs) const override {
    const Value& a = inputs[0];
    require_square(a);
    return {a.shape().axes(0, a.rank() - 2), a.dtype()};
  }
  Matrix compute(const Matrix& a, const Matrix& /*b*/, DType /*dtype*/) const override {
    const Eigen::PartialPivLU<Matrix> lu(a);
    if (is_singular(a, lu.matrixLU().diagonal()))
      return Matrix::Constant(1, 1, -std::numeric_limits<double>::infinity());
    double total = 0;
    for (const double pivot : lu.matrixLU().diagonal()) total += std::log(std::abs(pivot));
    return Matrix::Constant(1, 1, total);
  }
  Value gradient(const Backward& at) const override {
    const Value& a = at.inputs[0];
    return solve(matrix_transpose(a),
                 expand_dims(expand_dims(at.adjoint, -1), -1) * triangle(a, 0, 1));
  }
};

}  // namespace

constinit const OpKind kinds::solve = kind_of<Solve>("solve");
constinit const OpKind kinds::cholesky = kind_of<Cholesky>("cholesky");
constinit const OpKind kinds::logdet = kind_of<LogDeterminant>("logdet");

Value solve(const Traced& a, const Traced& b) {
  const CallSite site(a.place);
  if (b.rank() > 0 && b.rank() + 1 == a.rank()) return squeeze(solve(a, expand_dims(b, -1)), -1);
  return apply_op(Solve(), {a, b});
}

Value cholesky(const Traced& a) {
  const CallSite site(a.place);
  return apply_op(Cholesky(), {a});
}

Value logdet(const Traced& a) {
  const CallSite site(a.place);
  return apply_op(LogDeterminant(), {a});
}

}  // namespace weft
