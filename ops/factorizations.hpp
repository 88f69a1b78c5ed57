#pragma once

// How one finite matrix is taken apart. Each solver keeps its memory for the next matrix.

#include <weft/graph/kernels/orthogonal.hpp>
#include <weft/graph/memory.hpp>
#include <weft/ops/matrix_op.hpp>

#include <Eigen/Eigenvalues>

#include <numeric>

namespace weft {

inline constexpr double double_precision = std::numeric_limits<double>::epsilon();

/// The sign that makes the largest element of a column positive. Of two that differ only by
/// rounding, the first counts.
inline double sign_of(const Eigen::Ref<const Eigen::VectorXd>& column) {
  const double largest = column.cwiseAbs().maxCoeff();
  Index row = 0;
  while (std::abs(column[row]) < (1 - 1e-9) * largest) ++row;
  return column[row] < 0 ? -1 : 1;
}

/// Divides `a` by a power of two near its largest element, so that squares stay in range.
inline double take_out_scale(Matrix& a) {
  const double largest = a.cwiseAbs().maxCoeff();
  const double scale =
      largest > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(largest), -1000, 1000)) : 1;
  a *= 1 / scale;
  return scale;
}

/// Householder's reflections I - factor v v^T. The v of the k-th starts with a 1 in row k.
class Reflections {
 public:
  void resize(Index rows, Index count) {
    vectors_.setIdentity(round_up(rows, column_unit), count);
    factors_.setZero(count);
  }
  void set(Index k, const Eigen::Ref<const Eigen::VectorXd>& below, double factor) {
    vectors_.col(k).segment(k + 1, below.size()) = below;
    factors_[k] = factor;
  }

  /// Applies the k-th to the columns of `x` from `first` on. It has `padded_rows`.
  void apply(Index k, Matrix& x, Index first) const {
    const Index top = k - k % column_unit;
    if (factors_[k] != 0 && first < x.cols())
      reflect_(&vectors_(top, k), factors_[k],
               {&x(top, first), x.rows() - top, x.cols() - first, x.rows()});
  }
  /// The first columns of their product. Taken from the last, each meets a corner of the identity.
  void multiply_out(Matrix& q) const {
    q.setIdentity(padded_rows(), vectors_.cols());
    for (Index k = q.cols() - 1; k >= 0; --k) apply(k, q, k);
  }

  [[nodiscard]] Index padded_rows() const { return vectors_.rows(); }

 private:
  decltype(OrthogonalLoops::reflect) reflect_ = orthogonal_loops().reflect;
  Matrix vectors_;
  Eigen::VectorXd factors_;
};

/// The thin factors of a matrix with at least as many rows as columns.
class QrSolver {
 public:
  /// It scales `a`.
  void operator()(Matrix& a, Matrix& q, Matrix& r) {
    const Index rows = a.rows();
    const double scale = take_out_scale(a);
    reflections_.resize(rows, a.cols());
    work_.setZero(reflections_.padded_rows(), a.cols());
    work_.topRows(rows) = a;
    r.setZero(a.cols(), a.cols());
    for (Index k = 0; k < a.cols(); ++k) {
      auto column = work_.col(k).segment(k, rows - k);
      double factor = 0;
      column.makeHouseholderInPlace(factor, r(k, k));
      r.col(k).head(k) = work_.col(k).head(k);
      reflections_.set(k, column.tail(rows - k - 1), factor);
      reflections_.apply(k, work_, k + 1);
    }
    r *= scale;
    reflections_.multiply_out(work_);
    q = work_.topRows(rows);
  }

 private:
  Reflections reflections_;
  Matrix work_;
};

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
    const Eigen::VectorXd factors = reduced_->householderCoefficients();
    reflections_.resize(size, size);
    for (Index k = 1; k < size; ++k)
      reflections_.set(k, reduced_->packedMatrix().col(k - 1).tail(size - k - 1), factors[k - 1]);
    reflections_.multiply_out(vectors_);
    diagonalize_(diagonal_.data(), beside_.data(), {vectors_.data(), vectors_.rows(), size});

    order_.resize(size);
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](Index j) { return std::pair(diagonal_[j], j); });
    values.resize(1, size);
    for (Index j = 0; j < size; ++j) {
      const auto vector = vectors_.col(order_[j]).head(size);
      values(j) = diagonal_[order_[j]] * scale;
      a.col(j) = vector * sign_of(vector);
    }
  }

 private:
  decltype(OrthogonalLoops::diagonalize) diagonalize_ = orthogonal_loops().diagonalize;
  std::optional<Eigen::Tridiagonalization<Matrix>> reduced_;
  Reflections reflections_;
  Eigen::VectorXd diagonal_;
  Eigen::VectorXd beside_;
  Matrix vectors_;
  std::vector<Index> order_;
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
      const double sign = sign_of(v_.col(own));
      rank += squares_[own] > negligible_ ? 1 : 0;
      left.col(j) = u_.col(own) * (j < rank ? sign / size : 0);
      values(j) = size * scale;
      right.row(j) = sign * v_.col(own).transpose();
    }
    if (rank == a.cols()) return;
    // Columns of rounding errors give way to any that are orthogonal to the others.
    QrSolver()(a = left, u_, v_);
    left.rightCols(a.cols() - rank) = u_.rightCols(a.cols() - rank);
  }

 private:
  /// Whether it had to rotate.
  bool sweep() {
    squares_ = u_.colwise().squaredNorm();
    negligible_ = double_precision * double_precision * squares_.maxCoeff();
    const double tolerance = 8 * double_precision * std::sqrt(static_cast<double>(u_.rows()));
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

}  // namespace weft
