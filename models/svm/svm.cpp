#include <weft/io/text/grid.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/svm/kernel_rows.hpp>
#include <weft/models/svm/pairs.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

double default_gamma(const Tensor& rows) {
  Graph graph(DType::f64);
  const Value x = graph.input("x", rows.shape().with(0, batch), DType::f32);
  const double centre = compile({x}, {mean(x)})({rows})[0].item();
  const double spread = compile({x}, {mean(square(x - centre))})({rows})[0].item();
  return spread > 0 ? 1 / (static_cast<double>(rows.shape()[1]) * spread) : 1;
}

}  // namespace

Svm::Svm(Options options, DataOptions data)
    : Model(std::move(data), 0), options_(std::move(options)) {
  if (options_.custom) options_.kernel = KernelKind::custom;
}

std::vector<Setting> Svm::own_settings() {
  return {
      {"kernel", options_.kernel, one_of<KernelKind>({"linear", "poly", "rbf", "custom"}),
       "The kernel (custom needs a C++ program)"},
      {"cost", options_.cost, positive_number(), "The bound on a multiplier"},
      {"gamma", options_.gamma, positive_number(), "For poly and rbf (1 / (features x variance))"},
      {"degree", options_.degree, whole_number(1, 32), "For poly (3)"},
      {"offset", options_.offset, real_number(-1e30), "For poly (0)"},
      {"class-weights", options_.class_weights, any_text(),
       "balanced, or factors on the cost such as bad=5,good=1"},
      {"iterations", options_.iterations, whole_number(1), "The most for each pair of classes"},
      {"cache", options_.cache, whole_number(1, 1'000'000), "Megabytes of kernel rows"}};
}

SvmKernel Svm::kernel(double gamma) const {
  const bool polynomial = options_.kernel == KernelKind::poly;
  refuse_unused(options_.degree && !polynomial, "degree", "this " + option("kernel"));
  refuse_unused(options_.offset && !polynomial, "offset", "this " + option("kernel"));
  refuse_unused(options_.gamma && !polynomial && options_.kernel != KernelKind::rbf, "gamma",
                "this " + option("kernel"));
  switch (options_.kernel) {
    case KernelKind::linear: return linear_kernel();
    case KernelKind::poly:
      return polynomial_kernel(gamma, options_.offset.value_or(0), options_.degree.value_or(3));
    case KernelKind::rbf: return gaussian_kernel(gamma);
    default:
      if (!options_.custom)
        throw SettingError(
            "a custom kernel is C++ code; give it to an Svm, and read a saved one with restore");
      return options_.custom;
  }
}

Learned Svm::train(const Training& training) const {
  const double gamma = options_.gamma ? *options_.gamma : default_gamma(training.data.x);
  Learned learned = train_pairs(training, kernel(gamma), options_);
  learned.tensors["gamma"] = Tensor::full({}, gamma, DType::f64);
  return learned;
}

Outputs Svm::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  Graph graph = x.graph();
  const SvmKernel similarity = kernel(trained["gamma"].item());
  // For each class c and each other class o: the sum of lambda K over c's vectors in their machine.
  std::vector<Value> class_sums;
  Index end = 0;
  for (const std::int32_t count : trained["counts"].to_vector<std::int32_t>()) {
    const Index start = std::exchange(end, end + count);
    const Value kernels =
        kernel_matrix(similarity, x, graph.constant(trained["vectors"].rows(start, end)));
    class_sums.push_back(
        matmul(cast(kernels, DType::f64), graph.constant(trained["multipliers"].rows(start, end))));
  }
  const Value sums = stack(class_sums, 1);
  const Value margins = sums - swap_axes(sums, 1, 2) + graph.constant(trained["biases"]);
  if (std::ssize(class_sums) != trained.schema.outputs())
    fail("there is not a machine for each class");
  Outputs outputs{.prediction = argmax(sum(margins > 0, 2), 1)};
  if (class_sums.size() == 2)
    outputs.details = {{{"decision"}, slice(unstack(margins, 1)[1], 1, 0, 1)}};
  return outputs;
}

std::map<std::string, double> Svm::facts() const {
  return {{"support_vectors", trained()["rows"].size()}, {"kkt_gap", trained()["kkt_gap"].item()}};
}

Tensor Svm::support_vectors() const {
  return points_in_table_units(trained()["vectors"], schema());
}

std::string Svm::describe_learned(const Trained& trained) const {
  Grid counts;
  for (const std::string& label : trained.schema.labels())
    counts.push_back({label, rounded(trained["counts"].at(std::ssize(counts)), 9)});
  const bool has_gamma = options_.kernel == KernelKind::rbf || options_.kernel == KernelKind::poly;
  return fmt::format("{} support vectors{}; KKT gap {}\n{}", trained["rows"].size(),
                     has_gamma ? "; gamma " + rounded(trained["gamma"].item()) : "",
                     rounded(trained["kkt_gap"].item(), 2), aligned(counts));
}

}  // namespace weft
