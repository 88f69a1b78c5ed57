#include <weft/autodiff/check/differences.hpp>
#include <weft/autodiff/check/gradient.hpp>
#include <weft/autodiff/check/kernel.hpp>
#include <weft/autodiff/check/op.hpp>
#include <weft/autodiff/check/precision.hpp>
#include <weft/autodiff/grad.hpp>
#include <weft/graph/transform.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/slice.hpp>

#include <algorithm>

namespace weft {
namespace {

/// The function applied to the samples in a graph of one float type.
struct Trial {
  Trial(const OpFunction& apply, const std::vector<Tensor>& samples, DType dtype) : graph(dtype) {
    Inputs inputs;
    for (const Tensor& sample : samples) {
      const Tensor tensor = is_float(sample.dtype()) ? sample.cast(dtype) : sample;
      inputs.push_back(
          graph.input(fmt::format("input {}", inputs.size()), tensor.shape(), tensor.dtype()));
      feeds.push_back({inputs.back(), tensor});
    }
    result = apply(inputs);
    graph.require_own(result, "check_op");
  }

  /// Evaluates the result, checking each kernel on the way, up to the first that is wrong.
  Tensor check_kernels(Report& report) const {
    std::vector<Tensor> values(graph.size());
    for (const auto& [input, tensor] : feeds) values[input.id()] = tensor;
    for (const Value& value : ancestors(graph, {result})) {
      const Node& node = value.node();
      if (node.kind == Node::Kind::input || !report.ok()) continue;
      std::vector<Tensor> arguments;
      for (const NodeId input : (part_number(value) ? value.input(0) : value).node().inputs)
        arguments.push_back(values[input]);
      values[value.id()] = node.op ? check_kernel(value, arguments, report) : node.data;
      if (node.kind == Node::Kind::training)
        values[value.id()] = Tensor::full({}, 1, value.dtype());
    }
    return values[result.id()];
  }

  /// None if the result has no derivative.
  [[nodiscard]] Inputs differentiable_inputs() const {
    Inputs floats;
    for (const Feed& feed : feeds) {
      if (is_float(feed.input.dtype()) && is_float(result.dtype())) floats.push_back(feed.input);
    }
    return floats;
  }

  Graph graph;
  Feeds feeds;
  Value result;
};

void compare_precisions(const Tensor& in_f32, const Tensor& in_f64, Report& report) {
  Finding finding{
      .subject = "the kernels",
      .detail = "they write their outputs, keep their promises and agree in f32 and f64"};
  if (in_f32.shape() != in_f64.shape() || in_f64.dtype() == DType::f32) {
    finding.verdict = Verdict::wrong;
    finding.detail = fmt::format("the shape rule gives {} for f32 inputs and {} for f64",
                                 in_f32.type(), in_f64.type());
  } else if (const auto entry = first_difference(in_f32, in_f64, 1e-3)) {
    finding.verdict = Verdict::wrong;
    finding.detail =
        fmt::format("entry {} is {:.7g} in f32, but {:.7g} in f64",
                    entry_to_string(*entry, in_f32.shape()), in_f32.at(*entry), in_f64.at(*entry));
  }
  report.findings.push_back(std::move(finding));
}

/// An op that splits by rows must accept any number of them, and its shape rule must follow.
void check_symbolic_rows(const Trial& trial, Report& report) {
  for (const Value& node : ancestors(trial.graph, {trial.result})) {
    if (!node.node().op) continue;
    const Op& op = *node.node().op;
    const Split split = op.split(signature_of(node, 0));
    if (split.kind != Split::Kind::rows || split.cut.empty() || node.rank() == 0) continue;
    if (op.traits().elementwise) continue;  // It may broadcast to a fixed shape.
    Graph graph(node.graph().dtype());
    Inputs inputs;
    for (const Value& input : node.inputs())
      inputs.push_back(graph.input("input", input.shape(), input.dtype()));
    for (const std::size_t i : split.cut)
      inputs[i] = graph.input("input", inputs[i].shape().with(0, batch), inputs[i].dtype());
    const Shape shape = graph.apply(node.node().op, inputs).shape();
    if (shape == node.shape().with(0, batch)) continue;
    report.findings.push_back({.subject = "the shape rule of " + op.name(),
                               .verdict = Verdict::wrong,
                               .detail = fmt::format("it gives {} for a batch of rows, not {}",
                                                     shape, node.shape().with(0, batch)),
                               .op = op.name()});
  }
}

void check_derivatives(const Trial& trial, const CheckOptions& options, Report& report) {
  const Inputs floats = trial.differentiable_inputs();
  if (options.order == 0 || floats.empty()) return;
  const Value loss = random_projection(trial.result, 0, options.seed);
  const Report derivatives = check_gradient(loss, floats, trial.feeds, options);
  report.findings.insert(report.findings.end(), derivatives.findings.begin(),
                         derivatives.findings.end());
}

void check_derivatives_in_f32(const Trial& trial, const CheckOptions& options, Report& report) {
  const auto is_right = [](const Finding& finding) { return finding.verdict == Verdict::right; };
  if (options.order == 0 || !std::ranges::all_of(report.findings, is_right)) return;
  for (const Value& input : trial.differentiable_inputs()) {
    const Value loss = random_projection(trial.result, 0, options.seed);
    if (auto finding = check_precision(loss, input, grad(loss, input), trial.feeds, options))
      report.findings.push_back(std::move(*finding));
  }
}

}  // namespace

Value detail::all_in_a_row(const std::vector<Value>& values) {
  std::vector<Value> rows;
  for (const Value& value : values)
    rows.push_back(reshape(cast(value, value.graph().dtype()), {value.shape().size()}));
  return concatenate(rows, 0);
}

Report check_op(const OpFunction& apply, const std::vector<Tensor>& samples,
                const CheckOptions& options) {
  Report report;
  const char* subject = "the shape rule";
  try {
    const Trial in_f32(apply, samples, DType::f32);
    const Trial in_f64(apply, samples, DType::f64);
    subject = "the kernels";
    const Tensor f32_result = in_f32.check_kernels(report);
    const Tensor f64_result = in_f64.check_kernels(report);
    if (report.ok()) compare_precisions(f32_result, f64_result, report);
    subject = "the shape rule, given a batch of rows";
    if (report.ok()) check_symbolic_rows(in_f64, report);
    subject = "the derivatives";
    if (report.ok()) check_derivatives(in_f64, options, report);
    check_derivatives_in_f32(in_f32, options, report);
  } catch (const Error& error) {
    report.findings.push_back(
        {.subject = subject, .verdict = Verdict::wrong, .detail = error.what()});
  }
  return report;
}

}  // namespace weft
