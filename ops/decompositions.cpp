// Orthogonal decompositions. A matrix that is not finite gives NaN.

#include <weft/ops/factorizations.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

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
  const double own_precision = values.dtype() == DType::f32 ? 0x1p-23 : double_precision;
  const Value noise =
      32 * (own_precision * abs(across) + double_precision * max(abs(across), -1, true));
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
    return s +
           cast_like(where(s > 32 * double_precision * stop_gradient(max(s, -1, true)), 0, NAN), s);
  }
};

struct HouseholderQr final : Decomposition {
  HouseholderQr() : Decomposition(kinds::qr) {}

  std::vector<Shape> shapes(Index m, Index n) const override { return {{m, n}, {n, n}}; }
  Kernel kernel(const Signature& signature) const override {
    return kernel_of(signature, [factor = QrSolver()](Matrix& a, Matrices& out) mutable {
      factor(a, out[0], out[1]);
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
