// Linear systems, and the factors that solve them.

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/arrange.hpp>
#include <weft/ops/index.hpp>
#include <weft/ops/linalg.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/matrix_op.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/variants.hpp>

#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace weft {
namespace {

using Lu = Eigen::PartialPivLU<Matrix>;

/// Whether `a`, whose elimination gave this least pivot, is singular but for rounding. A small
/// pivot alone may only mean that rows or columns differ in scale, so it is judged with those
/// balanced. `dtype` is the type whose rounding counts.
bool is_singular(const Matrix& a, double least, DType dtype = DType::f64) {
  if (a.size() == 0 || !a.allFinite()) return false;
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
  const Lu lu(balanced);
  if ((lu.matrixLU().diagonal().array() == 0).any()) return true;
  // Double must be able to solve it. And a matrix in f32 must be further from a singular one than
  // rounding has moved its entries, which are now at most about 1.
  const double distance = lu.rcond() * balanced.cwiseAbs().colwise().sum().maxCoeff();
  return !(lu.rcond() >= std::numeric_limits<double>::epsilon()) ||
         (dtype == DType::f32 && distance < 0x1p-24);
}

double least_on_diagonal(const Matrix& a) {
  return a.size() == 0 ? 1 : a.diagonal().cwiseAbs().minCoeff();
}

Value identity_like(const Value& a) { return identity_matrix(a.graph(), a.shape()[-1], a.dtype()); }

/// The rows of `b` are along `axis`.
void require_a_system(const Value& a, const Value& b, int axis) {
  require_square(a);
  require_same_dtype(a, b);
  if (b.rank() < -axis || b.shape()[axis] != a.shape()[-1])
    fail("{} does not have a row for each row of {}", b, a);
}

/// A system for stacks that broadcast. One matrix is factored once, for the columns of all sides.
Value for_stacks(const std::shared_ptr<const Op>& system, const Value& a, const Value& b) {
  if (a.shape().with(-1, 0) == b.shape().with(-1, 0)) return apply_op(system, {a, b});
  if (a.rank() > 2) return apply_op(system, with_equal_stacks(system->name(), a, b));
  const Value sides = move_axis(b, b.rank() - 2, 0);
  const Shape& shape = sides.shape();
  const Value columns = reshape(sides, {shape[0], shape.axes(1).elements()});
  return move_axis(reshape(apply_op(system, {a, columns}), shape), 0, b.rank() - 2);
}

/// It takes a square matrix and a right-hand side.
struct System : MatrixOp<BuiltinOp> {
  using MatrixOp::MatrixOp;

  Type infer(const Inputs& inputs) const override {
    require_a_system(inputs[0], inputs[1], -2);
    if (inputs[0].shape().with(-1, 0) != inputs[1].shape().with(-1, 0))
      fail("{} and {} are not stacks of one shape", inputs[0], inputs[1]);
    return inputs[1].type();
  }
  Value vmap(const Mapping& at) const override {
    return for_stacks(at.node.node().op, at.inputs[0], at.for_each_row(1));
  }
};

struct Solve final : System {
  Solve() : System(kinds::solve) {}

  Kernel kernel(const Signature& signature) const override {
    return for_each_matrix(signature, [lu = std::optional<Lu>()](const Matrices& in, Matrices& out,
                                                                 DType dtype) mutable {
      if (!lu) lu.emplace(in[0].rows());
      if (is_singular(in[0], least_on_diagonal(lu->compute(in[0]).matrixLU()), dtype))
        fail("solve: the matrix is singular; add a small multiple of the identity");
      out[0] = lu->solve(in[1]);
    });
  }
  Value gradient(const Backward& at) const override {
    const Value by_b = solve(matrix_transpose(at.inputs[0]), at.adjoint);
    return at.input == 1 ? by_b : -matmul(by_b, matrix_transpose(at.output));
  }
};

/// By the lower triangle, or by its transpose.
struct SolveTriangular final : System {
  explicit SolveTriangular(bool by_transpose)
      : System(kinds::solve_triangular), transposed(by_transpose) {}

  std::optional<Attributes> attributes() const override {
    return Attributes{{"transposed", transposed}};
  }
  Kernel kernel(const Signature& signature) const override {
    return for_each_matrix(signature, [upper = transposed](Matrices& in, Matrices& out, DType) {
      if ((in[0].diagonal().array() == 0).any())
        fail("solve_triangular: the matrix is singular, as it has a 0 on its diagonal");
      out[0] = in[1];
      if (!upper) return in[0].triangularView<Eigen::Lower>().solveInPlace(out[0]);
      in[0].transposeInPlace();
      in[0].triangularView<Eigen::Upper>().solveInPlace(out[0]);
    });
  }
  Value gradient(const Backward& at) const override {
    Value by_b = apply_op(SolveTriangular(!transposed), {at.inputs[0], at.adjoint});
    if (at.input == 1) return by_b;
    return tril(
        -matmul(transposed ? at.output : by_b, matrix_transpose(transposed ? by_b : at.output)));
  }

  bool transposed;
};

struct Cholesky final : MatrixOp<BuiltinOp> {
  Cholesky() : MatrixOp(kinds::cholesky) {}

  Type infer(const Inputs& inputs) const override {
    require_square(inputs[0]);
    return inputs[0].type();
  }
  Kernel kernel(const Signature& signature) const override {
    return for_each_matrix(signature, [](Matrices& in, Matrices& out, DType) {
      Matrix& symmetric = in[1];
      out[0] = symmetric = (in[0] + in[0].transpose()) / 2;
      const Eigen::LLT<Eigen::Ref<Matrix>> factors(out[0]);
      if (factors.info() != Eigen::Success ||
          is_singular(symmetric, std::pow(least_on_diagonal(out[0]), 2)))
        fail("cholesky: the matrix is not positive definite; add a small multiple of the identity");
      out[0].triangularView<Eigen::StrictlyUpper>().setZero();
    });
  }
  /// The symmetric part of L^-T P L^-1, where P is the lower triangle of L^T dL with its diagonal
  /// halved (Murray 2016).
  Value gradient(const Backward& at) const override {
    const Value& lower = at.output;
    const Value p =
        tril(matmul(matrix_transpose(lower), at.adjoint)) * (1 - 0.5 * identity_like(lower));
    const Value half = solve_triangular(lower, p, {.transposed = true});
    const Value s = solve_triangular(lower, matrix_transpose(half), {.transposed = true});
    return 0.5 * (s + matrix_transpose(s));
  }
};

struct LogDeterminant final : MatrixOp<BuiltinOp> {
  LogDeterminant() : MatrixOp(kinds::logdet) {}

  Type infer(const Inputs& inputs) const override {
    const Value& a = inputs[0];
    require_square(a);
    return {a.shape().axes(0, a.rank() - 2), a.dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    return for_each_matrix(
        signature, [lu = std::optional<Lu>()](const Matrices& in, Matrices& out, DType) mutable {
          if (!lu) lu.emplace(in[0].rows());
          const Matrix& factors = lu->compute(in[0]).matrixLU();
          double total = 0;
          for (const double pivot : factors.diagonal()) total += std::log(std::abs(pivot));
          out[0].setConstant(1, 1,
                             is_singular(in[0], least_on_diagonal(factors))
                                 ? -std::numeric_limits<double>::infinity()
                                 : total);
        });
  }
  Value gradient(const Backward& at) const override {
    const Value& a = at.inputs[0];
    return solve(matrix_transpose(a),
                 expand_dims(expand_dims(at.adjoint, -1), -1) * identity_like(a));
  }
};

template <class Solver>
Value solved(const Solver& solver, const Value& a, const Value& b, bool of_transpose = false) {
  const bool is_vector =
      b.rank() == 1 || (a.rank() > 1 && b.shape() == a.shape().axes(0, a.rank() - 1));
  try {
    require_a_system(a, b, is_vector ? -1 : -2);
  } catch (const Error& error) {
    fail("{}: {}", solver.name(), without_place(error.what()));
  }
  const Value result =
      for_stacks(std::make_shared<Solver>(solver), of_transpose ? matrix_transpose(a) : a,
                 is_vector ? expand_dims(b, -1) : b);
  return is_vector ? squeeze(result, -1) : result;
}

}  // namespace

constinit const OpKind kinds::solve = kind_of<Solve>("solve");
constinit const OpKind kinds::solve_triangular = kind_of<SolveTriangular, bool>("solve_triangular");
constinit const OpKind kinds::cholesky = kind_of<Cholesky>("cholesky");
constinit const OpKind kinds::logdet = kind_of<LogDeterminant>("logdet");

Value solve(const Traced& a, const Traced& b) {
  const CallSite site(a.place);
  return solved(Solve(), a, b);
}

Value solve_triangular(const Traced& a, const Traced& b, const TriangularOptions& options) {
  const CallSite site(a.place);
  return solved(SolveTriangular(options.upper != options.transposed), a, b, options.upper);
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
