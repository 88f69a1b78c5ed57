#include "cases.hpp"

#include <weft/eigen.hpp>
#include <weft/models/training/flat.hpp>

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include <cmath>

namespace weft::test {
namespace {

using enum Sample;
using M = RowMatrix<double>;
using Ms = const std::vector<M>&;
using In = const Inputs&;
using Cases = std::vector<OpCase>;

void add(Cases& cases, std::string name, std::vector<Sample> samples, OpFunction apply,
         const std::function<M(Ms)>& reference) {
  cases.push_back({std::move(name), std::move(samples), std::move(apply),
                   [=](const std::vector<Tensor>& tensors) {
                     std::vector<M> matrices;
                     for (const Tensor& tensor : tensors) {
                       const Tensor wide = tensor.cast(DType::f64);
                       matrices.emplace_back(as_matrix<double>(wide));
                     }
                     const M result = reference(matrices);
                     return Numbers(result.data(), result.data() + result.size());
                   }});
}

M generate(Index rows, Index columns, const std::function<double(Index, Index)>& element) {
  M result(rows, columns);
  for (Index i = 0; i < result.size(); ++i)
    result(i / columns, i % columns) = element(i / columns, i % columns);
  return result;
}

void unary(Cases& cases, const char* name, Sample sample,
           const std::function<Value(const Value&)>& op, double (*reference)(double)) {
  add(
      cases, name, {sample}, [=](In x) { return op(x[0]); },
      [=](Ms x) { return M(x[0].unaryExpr(reference)); });
}

void binary(Cases& cases, const std::string& name, Sample first,
            Value (*op)(const Operand&, const Operand&), double (*reference)(double, double)) {
  const auto apply = [=](In x) { return op(x[0], x[1]); };
  const auto against = [=](const std::function<double(const M&, Index, Index)>& second) {
    return [=](Ms x) {
      return generate(x[0].rows(), x[0].cols(),
                      [&](Index i, Index j) { return reference(x[0](i, j), second(x[1], i, j)); });
    };
  };
  add(cases, name, {first, positive}, apply,
      against([](const M& b, Index i, Index j) { return b(i, j); }));
  add(cases, name + " with a row", {first, row}, apply,
      against([](const M& b, Index, Index j) { return b(j); }));
  add(cases, name + " with a column", {first, column}, apply,
      against([](const M& b, Index i, Index) { return b(i); }));
  add(
      cases, name + " of a number", {positive}, [=](In x) { return op(1.25, x[0]); },
      [=](Ms x) { return M(x[0].unaryExpr([=](double b) { return reference(1.25, b); })); });
}

void add_elementwise(Cases& cases) {
  unary(cases, "negate", matrix, [](const Value& x) { return -x; }, [](double x) { return -x; });
  unary(cases, "square", matrix, square, [](double x) { return x * x; });
  unary(cases, "abs", matrix, weft::abs, std::abs);
  unary(cases, "sign", matrix, sign, [](double x) { return std::copysign(1.0, x); });
  unary(cases, "floor", matrix, weft::floor, std::floor);
  unary(cases, "exp", matrix, weft::exp, std::exp);
  unary(cases, "expm1", matrix, weft::expm1, std::expm1);
  unary(cases, "log", positive, weft::log, std::log);
  unary(cases, "log1p", positive, weft::log1p, std::log1p);
  unary(cases, "sqrt", positive, weft::sqrt, std::sqrt);
  unary(cases, "sin", matrix, weft::sin, std::sin);
  unary(cases, "cos", matrix, weft::cos, std::cos);
  unary(cases, "tanh", matrix, weft::tanh, std::tanh);
  unary(cases, "sigmoid", matrix, sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); });
  unary(cases, "relu", matrix, relu, [](double x) { return std::max(x, 0.0); });
  unary(cases, "softplus", matrix, softplus, [](double x) { return std::log1p(std::exp(x)); });
  unary(cases, "erf", matrix, weft::erf, std::erf);
  unary(cases, "silu", matrix, silu, [](double x) { return x / (1 + std::exp(-x)); });
  unary(cases, "gelu", matrix, gelu, [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; });
  unary(
      cases, "clip", matrix, [](const Value& x) { return clip(x, -1, 0.5); },
      [](double x) { return std::clamp(x, -1.0, 0.5); });
  unary(
      cases, "where", matrix, [](const Value& x) { return where(x > 0, x * 3, -1); },
      [](double x) { return x > 0 ? 3 * x : -1; });
  unary(
      cases, "pow by a number", positive, [](const Value& x) { return pow(x, 3) + pow(x, 1.5); },
      [](double x) { return x * x * x + std::pow(x, 1.5); });
  unary(
      cases, "cast", matrix,
      [](const Value& x) { return cast_like(cast(x, DType::i32) * 3 - 1, x); },
      [](double x) { return std::trunc(x) * 3 - 1; });

  binary(cases, "add", matrix, operator+, [](double a, double b) { return a + b; });
  binary(cases, "subtract", matrix, operator-, [](double a, double b) { return a - b; });
  binary(cases, "multiply", matrix, operator*, [](double a, double b) { return a * b; });
  binary(cases, "divide", matrix, operator/, [](double a, double b) { return a / b; });
  binary(cases, "pow", positive, pow, std::pow);
  binary(cases, "maximum", matrix, maximum, std::fmax);
  binary(cases, "minimum", matrix, minimum, std::fmin);
  binary(cases, "less", matrix, less, [](double a, double b) -> double { return a < b; });
  binary(cases, "greater", matrix, greater, [](double a, double b) -> double { return a > b; });
  binary(cases, "less_equal", matrix, less_equal,
         [](double a, double b) -> double { return a <= b; });
  add(
      cases, "equal", {labels}, [](In x) { return equal(x[0], 0); },
      [](Ms x) { return M((x[0].array() == 0).cast<double>()); });
}

void reduction(Cases& cases, const std::string& name, Sample sample, Value (*all)(const Traced&),
               Value (*along)(const Traced&, Axis, bool), double (*reference)(const M&)) {
  add(
      cases, name, {sample}, [=](In x) { return all(x[0]); },
      [=](Ms x) { return M::Constant(1, 1, reference(x[0])); });
  add(
      cases, name + " down", {sample}, [=](In x) { return along(x[0], 0, false); },
      [=](Ms x) {
        return generate(1, x[0].cols(), [&](Index, Index j) { return reference(x[0].col(j)); });
      });
  add(
      cases, name + " across", {sample}, [=](In x) { return along(x[0], -1, true); },
      [=](Ms x) {
        return generate(x[0].rows(), 1, [&](Index i, Index) { return reference(x[0].row(i)); });
      });
}

M softmax_of(const M& x) {
  return generate(x.rows(), x.cols(), [&](Index i, Index j) {
    return std::exp(x(i, j)) / x.row(i).array().exp().sum();
  });
}

void add_reductions(Cases& cases) {
  reduction(cases, "sum", positive, sum, sum, [](const M& x) { return x.sum(); });
  reduction(cases, "mean", matrix, mean, mean, [](const M& x) { return x.mean(); });
  reduction(cases, "variance", matrix, variance, variance,
            [](const M& x) { return (x.array() - x.mean()).square().mean(); });
  reduction(cases, "prod", near_one, prod, prod, [](const M& x) { return x.prod(); });
  reduction(cases, "max", matrix, max, max, [](const M& x) { return x.maxCoeff(); });
  reduction(cases, "min", matrix, min, min, [](const M& x) { return x.minCoeff(); });
  reduction(cases, "argmax", matrix, argmax, argmax, [](const M& x) {
    return double(std::max_element(x.data(), x.data() + x.size()) - x.data());
  });
  reduction(cases, "argmin", matrix, argmin, argmin, [](const M& x) {
    return double(std::min_element(x.data(), x.data() + x.size()) - x.data());
  });
  reduction(cases, "logsumexp", matrix, logsumexp, logsumexp,
            [](const M& x) { return std::log(x.array().exp().sum()); });

  add(
      cases, "softmax", {matrix}, [](In x) { return softmax(x[0]); },
      [](Ms x) { return softmax_of(x[0]); });
  add(
      cases, "softmax down", {matrix}, [](In x) { return softmax(x[0], 0); },
      [](Ms x) { return M(softmax_of(x[0].transpose()).transpose()); });
  add(
      cases, "log_softmax", {matrix}, [](In x) { return log_softmax(x[0]); },
      [](Ms x) { return M(softmax_of(x[0]).array().log()); });
  add(
      cases, "cross_entropy", {matrix, labels}, [](In x) { return cross_entropy(x[0], x[1]); },
      [](Ms x) {
        const M p = softmax_of(x[0]);
        return generate(p.rows(), 1,
                        [&](Index i, Index) { return -std::log(p(i, Index(x[1](i)))); });
      });
  add(
      cases, "cross_entropy of probabilities", {matrix, positive},
      [](In x) { return cross_entropy(x[0], x[1]); },
      [](Ms x) { return M(-(x[1].array() * softmax_of(x[0]).array().log()).rowwise().sum()); });
  add(
      cases, "binary_cross_entropy", {matrix, positive},
      [](In x) { return binary_cross_entropy(x[0], x[1] / 2); },
      [](Ms x) { return M((1 + x[0].array().exp()).log() - x[0].array() * x[1].array() / 2); });
  add(
      cases, "squared_error", {matrix, positive}, [](In x) { return squared_error(x[0], x[1]); },
      [](Ms x) { return M((x[0] - x[1]).array().square()); });
}

M one_hot_of(const M& indices, Index count) {
  return generate(indices.rows(), count,
                  [&](Index i, Index j) -> double { return Index(indices(i)) == j; });
}

void add_shapes(Cases& cases) {
  add(
      cases, "transpose", {matrix}, [](In x) { return transpose(x[0]); },
      [](Ms x) { return M(x[0].transpose()); });
  add(
      cases, "reshape", {weights}, [](In x) { return reshape(x[0], {-1}); },
      [](Ms x) { return x[0]; });
  add(
      cases, "expand_dims and broadcast_to", {matrix},
      [](In x) {
        return broadcast_to(expand_dims(x[0], 1), {x[0].shape()[0], 3, x[0].shape()[1]});
      },
      [](Ms x) { return M(x[0].replicate(1, 3)); });
  add(
      cases, "broadcasting in three axes", {matrix, column},
      [](In x) { return expand_dims(x[0], 1) * expand_dims(concatenate({x[1], -x[1]}, 1), 2); },
      [](Ms x) {
        return generate(x[0].rows(), 2 * x[0].cols(), [&](Index i, Index j) {
          return x[0](i, j % x[0].cols()) * x[1](i) * (j < x[0].cols() ? 1 : -1);
        });
      });
  add(
      cases, "concatenate", {matrix, column}, [](In x) { return concatenate({x[0], x[1]}, 1); },
      [](Ms x) {
        return generate(x[0].rows(), x[0].cols() + 1,
                        [&](Index i, Index j) { return j < x[0].cols() ? x[0](i, j) : x[1](i); });
      });
  add(
      cases, "stack and swap_axes", {matrix, positive},
      [](In x) { return swap_axes(stack({x[0], x[1]}, 1), 1, 2); },
      [](Ms x) {
        return generate(x[0].rows(), 2 * x[0].cols(),
                        [&](Index i, Index j) { return x[j % 2](i, j / 2); });
      });
  add(
      cases, "slice", {prototypes}, [](In x) { return slice(x[0], 0, 1, -1); },
      [](Ms x) { return M(x[0].middleRows(1, x[0].cols())); });
  add(
      cases, "pad", {matrix}, [](In x) { return pad(x[0], 1, 2, 1); },
      [](Ms x) {
        M padded = M::Zero(x[0].rows(), x[0].cols() + 3);
        padded.middleCols(2, x[0].cols()) = x[0];
        return padded;
      });
  add(
      cases, "unfold", {weights}, [](In x) { return unfold(x[0], 1, 3, 2); },
      [](Ms x) {
        return generate(x[0].rows(), 3 * ((x[0].cols() - 1) / 2),
                        [&](Index i, Index j) { return x[0](i, j / 3 * 2 + j % 3); });
      });
  add(
      cases, "fold", {matrix, positive},
      [](In x) { return fold(stack({x[0], x[1]}, 2), 1, x[0].shape()[1] + 1); },
      [](Ms x) {
        M sums = M::Zero(x[0].rows(), x[0].cols() + 1);
        sums.leftCols(x[0].cols()) += x[0];
        sums.rightCols(x[0].cols()) += x[1];
        return sums;
      });
  add(
      cases, "one_hot", {labels, row}, [](In x) { return one_hot(x[0], x[1].shape()[0]); },
      [](Ms x) { return one_hot_of(x[0], x[1].rows()); });
  add(
      cases, "gather", {weights, labels}, [](In x) { return gather(x[0], x[1]); },
      [](Ms x) { return M(one_hot_of(x[1], x[0].rows()) * x[0]); });
  add(
      cases, "scatter_add", {prototypes, labels, positive},
      [](In x) { return scatter_add(x[0], x[1], x[2]); },
      [](Ms x) { return M(x[0] + one_hot_of(x[1], x[0].rows()).transpose() * x[2]); });
  add(
      cases, "row_count", {matrix}, [](In x) { return row_count(x[0]); },
      [](Ms x) { return M::Constant(1, 1, double(x[0].rows())); });
}

void add_matrices(Cases& cases) {
  add(
      cases, "matmul", {matrix, weights}, [](In x) { return matmul(x[0], x[1]); },
      [](Ms x) { return M(x[0] * x[1]); });
  add(
      cases, "matmul by a transpose", {matrix, prototypes},
      [](In x) { return matmul(x[0], transpose(x[1])); },
      [](Ms x) { return M(x[0] * x[1].transpose()); });
  add(
      cases, "matmul of a transpose", {positive, positive},
      [](In x) { return matmul(transpose(x[0]), x[1]); },
      [](Ms x) { return M(x[0].transpose() * x[1]); });
  add(
      cases, "matmul by a vector", {matrix, row}, [](In x) { return matmul(x[0], x[1]); },
      [](Ms x) { return M(x[0] * x[1]); });
  add(
      cases, "matmul of a vector", {row, weights}, [](In x) { return matmul(x[0], x[1]); },
      [](Ms x) { return M(x[0].transpose() * x[1]); });
  add(
      cases, "matmul of a transpose by a column", {positive, column},
      [](In x) { return matmul(transpose(x[0]), square(x[1])); },
      [](Ms x) { return M(x[0].transpose() * x[1].cwiseAbs2()); });
  add(
      cases, "matmul of stacks", {matrix, positive},
      [](In x) { return matmul(stack({x[0], x[1]}, 1), stack({x[1], x[0]}, 2)); },
      [](Ms x) {
        return generate(x[0].rows(), 4,
                        [&](Index i, Index j) { return x[j / 2].row(i).dot(x[1 - j % 2].row(i)); });
      });
  add(
      cases, "squared_distance", {matrix, prototypes},
      [](In x) { return squared_distance(x[0], x[1]); },
      [](Ms x) {
        return generate(x[0].rows(), x[1].rows(), [&](Index i, Index j) {
          return (x[0].row(i) - x[1].row(j)).squaredNorm();
        });
      });
  add(
      cases, "solve", {definite, weights}, [](In x) { return solve(x[0], x[1]); },
      [](Ms x) { return M(x[0].inverse() * x[1]); });
  add(
      cases, "solve for a vector", {definite, row}, [](In x) { return solve(x[0], x[1]); },
      [](Ms x) { return M(x[0].inverse() * x[1]); });
  add(
      cases, "cholesky", {definite}, [](In x) { return cholesky(x[0]); },
      [](Ms x) { return M(M((x[0] + x[0].transpose()) / 2).llt().matrixL()); });
  add(
      cases, "logdet of a stack", {definite, definite},
      [](In x) { return logdet(stack({x[0], x[1]})); },
      [](Ms x) {
        return generate(2, 1, [&](Index i, Index) { return std::log(x[i].determinant()); });
      });
}

}  // namespace

const std::vector<OpCase>& op_cases() {
  static const Cases all = [] {
    Cases cases;
    add_elementwise(cases);
    add_reductions(cases);
    add_shapes(cases);
    add_matrices(cases);
    return cases;
  }();
  return all;
}

}  // namespace weft::test
