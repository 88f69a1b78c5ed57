#include "case_table.hpp"

#include <cmath>

namespace weft::test::cases {
namespace {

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

/// Over the first and the last axis of two matrices that are stacked between those.
void of_two_axes(Cases& cases, const std::string& name, Sample sample,
                 Value (*op)(const Traced&, const std::vector<int>&, bool),
                 double (*reference)(const M&)) {
  add(
      cases, name + " of two axes", {sample, sample},
      [=](In x) { return op(stack(x, 1), {-1, 0}, true); },
      [=](Ms x) { return generate(1, 2, [&](Index, Index j) { return reference(x[j]); }); });
}

M softmax_of(const M& x) {
  return generate(x.rows(), x.cols(), [&](Index i, Index j) {
    return std::exp(x(i, j)) / x.row(i).array().exp().sum();
  });
}

}  // namespace

void add_reductions(Cases& cases) {
  reduction(cases, "norm", matrix, norm, norm, [](const M& x) { return x.norm(); });
  of_two_axes(cases, "sum", positive, sum<>, [](const M& x) { return x.sum(); });
  of_two_axes(cases, "mean", matrix, mean<>, [](const M& x) { return x.mean(); });
  of_two_axes(cases, "variance", matrix, variance<>,
              [](const M& x) { return (x.array() - x.mean()).square().mean(); });
  of_two_axes(cases, "prod", near_one, prod<>, [](const M& x) { return x.prod(); });
  of_two_axes(cases, "max", matrix, max<>, [](const M& x) { return x.maxCoeff(); });
  of_two_axes(cases, "min", matrix, min<>, [](const M& x) { return x.minCoeff(); });
  of_two_axes(cases, "norm", matrix, norm<>, [](const M& x) { return x.norm(); });
  of_two_axes(cases, "logsumexp", matrix, logsumexp<>,
              [](const M& x) { return std::log(x.array().exp().sum()); });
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

}  // namespace weft::test::cases
