// Orthogonal decompositions. A matrix that is not finite gives NaN.

#include <weft/graph/kernels/tridiagonal.hpp>
#include <weft/ops/matrix_op.hpp>
#include <weft/ops/ops.hpp>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include <numeric>

namespace weft {
namespace {

using Householder = Eigen::HouseholderQR<Matrix>;

constexpr double precision = std::numeric_limits<double>::epsilon();

/// The sign that makes the largest element of a column positive. Of two that differ only by
/// rounding, the first counts.
double sign_of_column(const Matrix& vectors, Index column) {
  const double largest = vectors.col(column).cwiseAbs().maxCoeff();
  Index row = 0;
  while (std::abs(vectors(row, column)) < (1 - 1e-9) * largest) ++row;
  return vectors(row, column) < 0 ? -1 : 1;
}

/// Divides `a` by a power of two near its largest element, so that squares stay in range.
double take_out_scale(Matrix& a) {
  const double largest = a.cwiseAbs().maxCoeff();
  const double scale =
      largest > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(largest), -1000, 1000)) : 1;
  a /= scale;
  return scale;
}

/// The eigenvalues of a symmetric matrix, rising, and its eigenvectors.
class EigenSolver {
 public:
  /// The vectors take the place of the matrix.
  void operator()(Matrix& a, Matrix& values) {
    const Index size = a.rows();
    const double scale = take_out_scale(a);
    if (!reduced_) reduced_.emplace(size);
    diagonal_ = reduced_->compute(a).diagonal();
    beside_ = reduced_->subDiagonal();
    vectors_ = reduced_->matrixQ();
    diagonalize_({size, diagonal_.data(), beside_.data(), vectors_.data()});

    order_.resize(size);
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](Index j) { return std::pair(diagonal_[j], j); });
    values.resize(1, size);
    for (Index j = 0; j < size; ++j) {
      values(j) = diagonal_[order_[j]] * scale;
      a.col(j) = vectors_.col(order_[j]) * sign_of_column(vectors_, order_[j]);
    }
  }

 private:
  DiagonalizeFunction diagonalize_ = diagonalize_function();
  std::optional<Eigen::Tridiagonalization<Matrix>> reduced_;
  Eigen::VectorXd diagonal_;
  Eigen::VectorXd beside_;
  Matrix vectors_;
  std::vector<Index> order_;
};

/// An op on matrices of [m, n] with m >= n.
struct Decomposition : MatrixOp<BuiltinTupleOp> {
  using MatrixOp::MatrixOp;

  /// The shape of each result for one matrix.
  [[nodiscard]] virtual std::vector<Shape> shapes(Index m, Index n) const = 0;

  std::vector<Type> infer_outputs(const Inputs& inputs) const override {
    const Value& a = inputs[0];
    require_float(a);
    std::vector<Type> types;
    for (const Shape& own : shapes(a.shape()[-2], a.shape()[-1]))
      types.push_back({join(a.shape().axes(0, a.rank() - 2), own), a.dtype()});
    return types;
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes, const Inputs& inputs) const override {
    const Shape& shape = inputs[0].shape();
    if (shape[-2] < shape[-1])
      fail("the symbolic size of a matrix must not be the smaller, but is {} beside {}, for {}",
           shape[-2], shape[-1], sizes);
    return nullptr;
  }
  Traits traits() const override { return {.never_throws = true}; }
  double cost(const Signature& signature) const override { return 4 * MatrixOp::cost(signature); }

  /// `work` sees only finite matrices.
  template <class Work>
  [[nodiscard]] Kernel kernel_of(const Signature& signature, const Work& prototype) const {
    const Shape& shape = signature.inputs[0].shape;
    return for_each_matrix(signature, [work = prototype, all = shapes(shape[-2], shape[-1])](
                                          Matrices& in, Matrices& out, DType) mutable {
      if (in[0].allFinite()) return work(in[0], out);
      for (std::size_t i = 0; i < all.size(); ++i)
        out[i].setConstant(1, all[i].size(), std::numeric_limits<double>::quiet_NaN());
    });
  }
};

/// 1 / (values[j] - values[i]) at [i, j], with 0 on the diagonal. A gap that rounding alone could
/// have made gives NaN, since it would divide one error by another.
Value inverse_gaps(const Value& values) {
  const Value across = expand_dims(values, -2);
  const Value gaps = across - expand_dims(values, -1);
  const double own_precision = values.dtype() == DType::f32 ? 0x1p-23 : precision;
  const Value noise = 32 * (own_precision * abs(across) + precision * max(abs(across), -1, true));
  const Value unit = identity_matrix(values.graph(), values.shape()[-1], values.dtype());
  return (1 - unit) /
         where(unit, 1, gaps + cast_like(where(abs(gaps) > stop_gradient(noise), 0, NAN), gaps));
}

Value diagonal_matrix(const Value& values) {
  return keep(expand_dims(values, -2),
              identity_matrix(values.graph(), values.shape()[-1], values.dtype()));
}

Value transposed_product(const Value& a, const Value& b) { return matmul(matrix_transpose(a), b); }

/// The sum of terms, either of which may be absent.
Value plus(const Value& a, const Value& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return a + b;
}

struct SymmetricEigen final : Decomposition {
  SymmetricEigen() : Decomposition(kinds::eigh) {}

  std::vector<Shape> shapes(Index /*m*/, Index n) const override { return {{n}, {n, n}}; }
  Kernel kernel(const Signature& signature) const override {
    return kernel_of(signature, [solve = EigenSolver()](const Matrix& a, Matrices& out) mutable {
      out[1] = a / 2 + a.transpose() / 2;
      solve(out[1], out[0]);
    });
  }
  /// The symmetric part of V (diag(dw) + F . V^T dV) V^T, where F holds the inverse gaps.
  std::vector<Value> gradients(const JointBackward& at) const override {
    const Value& vectors = at.outputs[1];
    Value inner = at.adjoints[0].empty() ? Value() : diagonal_matrix(at.adjoints[0]);
    if (!at.adjoints[1].empty()) {
      const Value turns = inverse_gaps(at.outputs[0]) * transposed_product(vectors, at.adjoints[1]);
      inner = plus(inner, 0.5 * (turns + matrix_transpose(turns)));
    }
    return {matmul(matmul(vectors, inner), matrix_transpose(vectors))};
  }
};

/// Rotates pairs of columns of A V, and of V, until they are orthogonal (Hestenes 1958). It starts
/// from the eigenvectors of A^T A, which leave only the columns of small singular values to mend.
/// That is as precise as Eigen's JacobiSVD, at a fraction of its time.
class OneSidedJacobi {
 public:
  void operator()(Matrix& a, Matrices& out) {
    const double scale = take_out_scale(a);
    v_.noalias() = a.transpose() * a;
    solve_(v_, out[1]);
    v_.rowwise().reverseInPlace();
    u_.noalias() = a * v_;
    for (int sweeps = 0; sweeps < 50 && sweep(); ++sweeps) {
    }

    order_.resize(a.cols());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](Index j) { return std::pair(-squares_[j], j); });
    auto& [left, values, right] = out;
    left.resizeLike(u_);
    values.resize(1, a.cols());
    right.resizeLike(v_);
    Index rank = 0;
    for (Index j = 0; j < a.cols(); ++j) {
      const Index own = order_[j];
      const double size = std::sqrt(squares_[own]);
      const double sign = sign_of_column(v_, own);
      rank += squares_[own] > negligible_ ? 1 : 0;
      left.col(j) = u_.col(own) * (j < rank ? sign / size : 0);
      values(j) = size * scale;
      right.row(j) = sign * v_.col(own).transpose();
    }
    if (rank == a.cols()) return;
    // Columns of rounding errors give way to any that are orthogonal to the others.
    u_.setIdentity();
    u_.applyOnTheLeft(Householder(left).householderQ());
    left.rightCols(a.cols() - rank) = u_.rightCols(a.cols() - rank);
  }

 private:
  /// Whether it had to rotate.
  bool sweep() {
    squares_ = u_.colwise().squaredNorm();
    negligible_ = precision * precision * squares_.maxCoeff();
    const double tolerance = 8 * precision * std::sqrt(static_cast<double>(u_.rows()));
    bool has_rotated = false;
    for (Index i = 0; i < u_.cols(); ++i) {
      for (Index j = i + 1; j < u_.cols(); ++j) {
        const double overlap = u_.col(i).dot(u_.col(j));
        if (std::min(squares_[i], squares_[j]) <= negligible_ ||
            overlap * overlap <= tolerance * tolerance * squares_[i] * squares_[j])
          continue;
        Eigen::JacobiRotation<double> rotation;
        rotation.makeJacobi(squares_[i], overlap, squares_[j]);
        u_.applyOnTheRight(i, j, rotation);
        v_.applyOnTheRight(i, j, rotation);
        for (const Index k : {i, j}) squares_[k] = u_.col(k).squaredNorm();
        has_rotated = true;
      }
    }
    return has_rotated;
  }

  EigenSolver solve_;
  Matrix u_;
  Matrix v_;
  Eigen::VectorXd squares_;
  double negligible_ = 0;
  std::vector<Index> order_;
};

struct SingularValues final : Decomposition {
  SingularValues() : Decomposition(kinds::svd) {}

  std::vector<Shape> shapes(Index m, Index n) const override { return {{m, n}, {n}, {n, n}}; }
  Kernel kernel(const Signature& signature) const override {
    return kernel_of(signature, OneSidedJacobi());
  }
  /// With J and K the skew parts of U^T dU and V^T dV, and F the inverse gaps of the squares, it is
  /// (U (diag(ds) + (F . J) S + S (F . K)) + (I - U U^T) dU / S) V^T (Townsend 2016).
  std::vector<Value> gradients(const JointBackward& at) const override {
    const Value& u = at.outputs[0];
    const Value& vh = at.outputs[2];
    const Value across = expand_dims(at.outputs[1], -2);
    const Value down = expand_dims(at.outputs[1], -1);
    const auto turns = [&](const Value& overlaps, const Value& sizes) {
      const Value unit = identity_matrix(u.graph(), u.shape()[-1], u.dtype());
      return inverse_gaps(at.outputs[1]) * (overlaps - matrix_transpose(overlaps)) *
             (sizes / (across + down + unit));
    };
    Value inner = at.adjoints[1].empty() ? Value() : diagonal_matrix(at.adjoints[1]);
    Value outside;
    if (const Value& du = at.adjoints[0]; !du.empty()) {
      const Value overlaps = transposed_product(u, du);
      inner = plus(inner, turns(overlaps, across));
      if (u.shape()[-2] != u.shape()[-1])
        outside = (du - matmul(u, overlaps)) / above_noise(across);
    }
    if (!at.adjoints[2].empty())
      inner = plus(inner, turns(matmul(vh, matrix_transpose(at.adjoints[2])), down));
    return {matmul(plus(matmul(u, inner), outside), vh)};
  }

  /// NaN for a singular value that is 0 but for rounding, as its column of U is then arbitrary.
  static Value above_noise(const Value& s) {
    return s + cast_like(where(s > 32 * precision * stop_gradient(max(s, -1, true)), 0, NAN), s);
  }
};

struct HouseholderQr final : Decomposition {
  HouseholderQr() : Decomposition(kinds::qr) {}

  std::vector<Shape> shapes(Index m, Index n) const override { return {{m, n}, {n, n}}; }
  Kernel kernel(const Signature& signature) const override {
    return kernel_of(
        signature, [factors = std::optional<Householder>()](Matrix& a, Matrices& out) mutable {
          if (!factors) factors.emplace(a.rows(), a.cols());
          const double scale = take_out_scale(a);
          out[1] = factors->compute(a).matrixQR().topRows(a.cols()) * scale;
          out[1].triangularView<Eigen::StrictlyLower>().setZero();
          out[0].setIdentity(a.rows(), a.cols());
          // Taken from the last, each reflection meets only a corner of the identity.
          for (Index k = a.cols() - 1; k >= 0; --k) {
            out[0]
                .bottomRightCorner(a.rows() - k, a.cols() - k)
                .applyHouseholderOnTheLeft(factors->matrixQR().col(k).tail(a.rows() - k - 1),
                                           factors->hCoeffs()[k], a.data());
          }
        });
  }
  /// (dQ + Q M) R^-T, where M mirrors the lower triangle of R dR^T - dQ^T Q (Seeger and others
  /// 2017).
  std::vector<Value> gradients(const JointBackward& at) const override {
    const Value& q = at.outputs[0];
    const Value& r = at.outputs[1];
    const Value m =
        plus(at.adjoints[1].empty() ? Value() : matmul(r, matrix_transpose(at.adjoints[1])),
             at.adjoints[0].empty() ? Value() : -transposed_product(at.adjoints[0], q));
    const Value b = plus(at.adjoints[0], matmul(q, tril(m) + matrix_transpose(tril(m, -1))));
    return {matrix_transpose(
        solve_triangular(r, matrix_transpose(b), {.upper = true}).named("the gradient of qr"))};
  }
};

/// A symbolic size counts as the larger.
bool is_wide(std::string_view op, const Value& a) {
  if (a.rank() < 2 || (is_symbolic(a.shape()[-2]) && is_symbolic(a.shape()[-1])))
    fail(
        "{}: {} is not a matrix, or a stack of them, with a fixed size for its rows or its columns",
        op, a);
  return a.shape()[-2] < a.shape()[-1];
}

}  // namespace

constinit const OpKind kinds::eigh = kind_of<SymmetricEigen>("eigh");
constinit const OpKind kinds::svd = kind_of<SingularValues>("svd");
constinit const OpKind kinds::qr = kind_of<HouseholderQr>("qr");

Eigh eigh(const Traced& a) {
  const CallSite site(a.place);
  if (is_wide("eigh", a) || a.shape()[-2] != a.shape()[-1])
    fail("eigh: {} is not square; for such a matrix, use svd", a);
  const Inputs parts = apply_tuple_op(SymmetricEigen(), {a});
  return {parts[0], parts[1]};
}

Svd svd(const Traced& a) {
  const CallSite site(a.place);
  if (is_wide("svd", a)) {
    const Svd of_transpose = svd(matrix_transpose(a));
    return {matrix_transpose(of_transpose.vh), of_transpose.s, matrix_transpose(of_transpose.u)};
  }
  const Inputs parts = apply_tuple_op(SingularValues(), {a});
  return {parts[0], parts[1], parts[2]};
}

Qr qr(const Traced& a) {
  const CallSite site(a.place);
  if (is_wide("qr", a)) {
    const Index rows = a.shape()[-2];
    const auto [q, r] = qr(slice(a, -1, 0, rows));
    return {q, concatenate({r, transposed_product(q, slice(a, -1, rows, a.shape()[-1]))}, -1)};
  }
  const Inputs parts = apply_tuple_op(HouseholderQr(), {a});
  return {parts[0], parts[1]};
}

}  // namespace weft
