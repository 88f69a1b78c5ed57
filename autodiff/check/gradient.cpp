#include <weft/autodiff/check/differences.hpp>
#include <weft/autodiff/check/gradient.hpp>
#include <weft/autodiff/check/precision.hpp>
#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/loops/scan_op.hpp>
#include <weft/graph/trace.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/support.hpp>

#include <algorithm>

namespace weft {
namespace {

/// A constant whose type may be symbolic, for one set of sizes.
struct Weights final : Op {
  Weights(const Type& symbolic, Tensor values) : type(symbolic), elements(std::move(values)) {}

  std::string name() const override { return "weights"; }
  Type infer(const Inputs& /*inputs*/) const override { return type; }
  Kernel kernel(const Signature& signature) const override {
    return [values = elements.cast(signature.output.dtype)](Operands at) {
      std::copy_n(static_cast<const std::byte*>(values.data()), values.type().bytes(),
                  at.output<std::byte>());
    };
  }

  Type type;
  Tensor elements;
};

/// Checks each of `xs` in turn, in one backward sweep.
std::vector<Finding> compare(const Value& objective, const std::vector<Value>& xs,
                             const Feeds& feeds, const CheckOptions& options) {
  const std::vector<Value> gradients = grad(objective, xs);
  std::vector<Finding> findings;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    Probe probe({objective, gradients[i]}, {xs[i]}, feeds, options.training);
    probe.freeze_stopped_values();
    const auto claim = [&](Probe& at) { return at.evaluate(gradients[i]); };
    findings.push_back(compare_with_differences(probe, objective, xs[i], claim, options));
  }
  return findings;
}

/// The inputs of `node` that its rule passes a derivative to.
Inputs differentiated_inputs(const Value& node, const Value& x) {
  if (part_number(node)) return differentiated_inputs(node.input(0), x);
  const Inputs inputs = node.inputs();
  Inputs found;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const bool depends = is_float(inputs[i].dtype()) && !inputs[i].is(x) &&
                         ancestor_mask(node.graph(), {inputs[i]})[x.id()];
    if (depends &&
        (is_tuple(node) || !node.op()->gradient({inputs, node, ones_like(node), i}).empty()))
      found.push_back(inputs[i]);
  }
  return found;
}

/// What a loop's body gives in its first step, and the nodes that it is given there.
std::pair<Inputs, Inputs> first_step_of(const Value& loop) {
  const auto& scan = *loop.op_as<detail::ScanOp>();
  Inputs inputs = loop.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (i >= scan.course.states && i < scan.course.first_captured()) {
      const Size first = scan.course.reverse ? Size(scan.course.steps) - 1 : Size(0);
      inputs[i] =
          squeeze(slice(inputs[i], scan.axis_of_input(i), first, first + 1), scan.axis_of_input(i));
    }
    inputs[i] = identity(inputs[i]);
  }
  const Inputs images = replay(scan.body, inputs, loop.graph());
  Inputs outputs;
  for (std::size_t i = 0; i < scan.first_saved(); ++i)
    outputs.push_back(images[scan.body.outputs[i].id()]);
  return {outputs, inputs};
}

/// Walks back from a node whose derivative by `x` is wrong to one whose inputs' are all right.
Value find_culprit(Value node, const Value& x, const Feeds& feeds, CheckOptions options) {
  options.max_entries = 1;
  options.projections = 2;
  const auto projection_of = [&](const Inputs& outputs) {
    Value projection = x.graph().constant(0, DType::f64);
    for (const Value& output : outputs) {
      if (is_float(output.dtype()))
        projection =
            projection + cast(random_projection(output, sizes_in(feeds), options.seed), DType::f64);
    }
    return projection;
  };
  const auto is_wrong_by = [&](const Value& projection, const Value& by) {
    const Finding finding = compare(projection, {by}, feeds, options)[0];
    return finding.verdict == Verdict::wrong && finding.entry >= 0;
  };
  // A tuple's rule may be wrong only when it has several adjoints, so it gets them all.
  const auto is_wrong = [&](const Value& suspect) {
    return is_wrong_by(projection_of(is_tuple(suspect) ? parts_of(suspect) : Inputs{suspect}), x);
  };
  while (true) {
    Inputs suspects = differentiated_inputs(node, x);
    std::ranges::copy_if(ancestors(node.graph(), node.inputs()), std::back_inserter(suspects),
                         is_tuple);
    const auto wrong = std::ranges::find_if(suspects, is_wrong);
    if (wrong == suspects.end()) break;
    node = *wrong;
  }
  if (part_number(node)) node = node.input(0);
  if (node.op_as<detail::ScanOp>() == nullptr) return node;
  const auto [outputs, inputs] = first_step_of(node);
  const Value step = projection_of(outputs);
  for (const Value& input : inputs) {
    if (is_float(input.dtype()) && is_wrong_by(step, input))
      return find_culprit(step, input, feeds, options);
  }
  return node;
}

void check_order(const char* subject, const Value& objective, const std::vector<Value>& xs,
                 const Feeds& feeds, const CheckOptions& options, Report& report) {
  std::vector<Finding> findings = compare(objective, xs, feeds, options);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    Finding& finding = findings[i];
    finding.subject = fmt::format("{} by {}", subject, xs[i].label());
    if (finding.verdict == Verdict::wrong && finding.entry >= 0) {
      const Value culprit = find_culprit(objective, xs[i], feeds, options);
      finding.op = culprit.node().op ? culprit.node().op->name() : "";
      finding.detail += fmt::format("; the fault is in the gradient rule of {} (node {}){}",
                                    finding.op, culprit.label(), place_note(culprit.node().place));
    }
    report.findings.push_back(std::move(finding));
  }
}

}  // namespace

Value random_projection(const Value& x, const Sizes& sizes, std::uint64_t seed) {
  Random random = Random(seed).split(static_cast<std::uint64_t>(x.id()));
  Tensor weights = Tensor::uninitialized({sizes.of(x.shape()), DType::f64});
  for (double& weight : weights.elements<double>()) weight = random.normal();
  return sum(x * x.graph().apply(std::make_shared<Weights>(x.type(), weights), {}));
}

Report check_gradient(const Traced& loss, const std::vector<Value>& xs, const Feeds& feeds,
                      const CheckOptions& options) {
  const CallSite site(loss.place);
  if (xs.empty()) fail("check_gradient: there is nothing to differentiate by");
  if (options.order < 1 || options.order > 2) fail("check_gradient: the order must be 1 or 2");
  if (options.projections < 1) fail("check_gradient: there must be at least one projection");
  Report report;
  check_order("the gradient", loss, xs, feeds, options, report);
  const std::vector<Value> gradients = grad(loss, xs);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (report.findings[i].verdict != Verdict::right) continue;
    if (auto finding = check_precision(loss, xs[i], gradients[i], feeds, options))
      report.findings.push_back(std::move(*finding));
  }
  if (options.order == 2 && report.ok()) {
    Value total = loss.graph().constant(0, DType::f64);
    for (const Value& gradient : gradients) {
      total = total + cast(random_projection(gradient, sizes_in(feeds), options.seed), DType::f64);
    }
    check_order("the second derivative", total, xs, feeds, options, report);
  }
  return report;
}

}  // namespace weft
