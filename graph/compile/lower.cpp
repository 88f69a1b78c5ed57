// Turns nodes into steps, the form that the remaining passes work on. Each op is asked what it
// costs and how it splits by rows. A view needs no step, as its readers read its source. A sum over
// rows becomes two, so that tasks can work on their own chunks of rows and need no lock.
//
//     sum(reshape(x, {batch, 6}), 0)   ->   partial_sum(x), one for each chunk;  total(partial_sum)

#include <weft/graph/compile/body_plan.hpp>
#include <weft/graph/compile/schedule.hpp>
#include <weft/graph/transform.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>

namespace weft::compiler {
namespace {

/// Gives a result memory of its own.
struct Copy final : Op, expression::Expressible {
  [[nodiscard]] std::string name() const override { return "copy"; }
  [[nodiscard]] Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  [[nodiscard]] Kernel kernel(const Signature& signature) const override {
    return copy_kernel(signature);
  }
  [[nodiscard]] bool prefers_its_kernel(const Value& /*node*/) const override { return true; }
  expression::TermId express(expression::Expression& /*terms*/,
                             std::span<const expression::TermId> inputs,
                             const Signature& /*signature*/) const override {
    return inputs[0];
  }
  [[nodiscard]] Traits traits() const override {
    return {.elementwise = true, .never_throws = true};
  }
  [[nodiscard]] double cost(const Signature& signature) const override {
    return 0.03 * static_cast<double>(signature.output.bytes());
  }
};

/// Records the op's split in the step, after checking that it fits the shapes.
void apply_split(Step& step, const Signature& signature) {
  const Split split = step.node.op()->split(signature);
  const bool sums = split.kind == Split::Kind::sum_of_rows;
  if (split.kind == Split::Kind::opaque) return;
  if (sums && (split.cut.empty() || !is_float(step.node.dtype()))) {
    fail_at(step.node, "{}: a sum over rows needs an input to cut and a float result",
            step.node.label());
  }
  for (const std::size_t input : split.cut) {
    if (input >= step.reads.size())
      fail_at(step.node, "{}: its split cuts a missing input", step.node.label());
  }
  const Shape& whole = sums ? step.reads[split.cut[0]].type.shape : step.node.shape();
  if (whole.rank() == 0) return;
  for (const std::size_t input : split.cut) {
    const Shape& shape = step.reads[input].type.shape;
    if (shape.rank() == 0 || shape[0] != whole[0]) {
      fail_at(step.node, "{}: its split cuts input {} of shape {}, which does not have {} rows",
              step.node.label(), input, shape, whole[0]);
    }
  }
  for (const Type& further : signature.further_outputs) {
    if (!sums && (further.shape.rank() == 0 || further.shape[0] != whole[0])) {
      fail_at(step.node, "{}: it splits by rows, but an output of shape {} does not have {} rows",
              step.node.label(), further.shape, whole[0]);
    }
  }
  const std::optional<Blocks> blocks = blocks_of(*step.node.op(), signature, split);
  if (sums ? !blocks : whole[0] < 2) return;
  for (const std::size_t input : split.cut) step.reads[input].cut = true;
  step.rows = whole[0];
  step.split = split;
  if (!sums) return;
  step.role = Step::Role::partial_sum;
  step.blocks = *blocks;
}

/// The step's op, if it can be part of a region. An expression does not know where its tile starts,
/// so it must be given just the rows that it needs.
const expression::Expressible* expressible_op(const Step& step, const Signature& whole) {
  const auto* op = dynamic_cast<const expression::Expressible*>(step.node.op());
  const auto is_empty = [](const Type& type) { return type.shape.size() == 0; };
  if (op == nullptr || is_empty(whole.output) || std::ranges::any_of(whole.inputs, is_empty) ||
      (step.rows > 0 && step.split.cut.empty() && !step.traits.elementwise))
    return nullptr;
  const bool can =
      step.role == Step::Role::partial_sum
          ? op->can_express(signature_of_tile(whole, step.split, step.blocks.block_rows))
          : op->can_express(whole) &&
                (step.traits.elementwise || step.rows > 0 ||
                 !blocks_of(*step.node.op(), whole, step.node.op()->split(whole)));
  return can ? op : nullptr;
}

class Lowering {
 public:
  Lowering(const Computation& computation, const CompileOptions& options, Cuts cuts, Shared& shared,
           Plan& plan)
      : computation_(computation), plan_(plan), step_of_(computation.graph.size()) {
    std::vector<Value> roots = computation.results();
    for (const Update& update : computation.updates) roots.push_back(update.variable);
    const std::vector<Value> values = ancestors(computation.graph, roots);
    for (const Value& value : values) {
      if (const auto* loop = value.op_as<Loop>())
        bodies_[value.id()] = plan_body(*loop, options, shared);
    }
    schedule_.serial =
        cuts == Cuts::never || (cuts == Cuts::if_worthwhile && is_little_work(values));

    std::size_t block = Address::first_feed;
    for (const Value& input : computation.inputs) {
      add_leaf(input, block++);
      plan.inputs.push_back(input.type());
    }
    for (const Value& value : values) add(value);
    for (const Value& output : computation.outputs) {
      own_step(output, false).home = Address{.block = block++};
      plan.outputs.push_back(output.type());
    }
    for (const auto& [variable, next] : computation.updates) {
      if (!next.is(variable)) own_step(next, true).updates = step_of_[variable.id()];
    }
  }

  Schedule finish() { return std::move(schedule_); }

 private:
  [[nodiscard]] double cost_of(const Value& node, const Signature& signature) const {
    const auto body = bodies_.find(node.id());
    if (body == bodies_.end()) return node.op()->cost(signature);
    return body->second->cost * static_cast<double>(node.op_as<Loop>()->course.steps);
  }

  /// A sum in blocks needs its rows cut however little work it is, or it could not be fused.
  [[nodiscard]] bool is_little_work(const std::vector<Value>& values) const {
    double cost = 0;
    for (const Value& value : values) {
      const auto& op = value.node().op;
      if (!op || op->traits().view) continue;
      const Signature signature = weft::signature_of(value, plan_.sizes.rows());
      cost += cost_of(value, signature);
      if (cost >= cost_worth_sharing ||
          (!op->traits().elementwise && blocks_of(*op, signature, op->split(signature))))
        return false;
    }
    return true;
  }

  void add_leaf(const Value& value, std::size_t block) {
    step_of_[value.id()] =
        schedule_.add({.node = value, .type = value.type(), .home = Address{.block = block}});
  }

  void add(const Value& value) {
    const Node& node = value.node();
    if (const std::optional<std::size_t> part = part_number(value)) {
      step_of_[value.id()] = step_of_[node.inputs[0]] + *part;
    } else if (node.op) {
      step_of_[value.id()] = node.op->traits().view ? step_of_[node.inputs[0]] : add_op(value);
    } else if (node.kind == Node::Kind::call) {
      add_leaf(value, Address::call);
    } else if (node.kind != Node::Kind::input) {
      add_leaf(value, Address::first_feed + computation_.inputs.size() +
                          computation_.outputs.size() + plan_.residents.size());
      plan_.residents.push_back(node.data);
    }
  }

  std::size_t add_op(const Value& value) {
    const Op& op = *value.node().op;
    const Signature signature = weft::signature_of(value, plan_.sizes.rows());
    Step step{.role = Step::Role::compute, .node = value, .type = value.type()};
    for (std::size_t i = 0; i < signature.inputs.size(); ++i)
      step.reads.push_back({step_of_[value.node().inputs[i]], signature.inputs[i]});
    step.traits = op.traits();
    step.cost = cost_of(value, signature);
    if (!schedule_.serial) apply_split(step, signature);
    if (const auto body = bodies_.find(value.id()); body != bodies_.end()) {
      step.body = body->second;
      const Index parts = parts_of_loop(value.op_as<Loop>()->course, *step.body);
      step.writes_whole = !schedule_.serial && parts > 1;
      step.rows = step.writes_whole ? parts : 0;
    }
    step.expressible = expressible_op(step, signature);

    const Index rows = step.rows;
    const bool writes_whole = step.writes_whole;
    const Blocks blocks = step.blocks;
    const std::size_t index = schedule_.add(std::move(step));
    for (const Type& further : signature.further_outputs) {
      schedule_.add({.role = Step::Role::further_output,
                     .node = value,
                     .type = further,
                     .reads = {{index, value.type(), rows > 0 && !writes_whole}},
                     .traits = {.never_throws = true},
                     .rows = rows,
                     .writes_whole = writes_whole});
    }
    if (blocks.chunks == 0) return index;
    return schedule_.add({.role = Step::Role::total,
                          .node = value,
                          .type = value.type(),
                          .reads = {{index, value.type()}},
                          .traits = {.never_throws = true},
                          .cost = 0.25 * static_cast<double>(blocks.chunks * value.shape().size()),
                          .blocks = blocks});
  }

  /// The step that computes `result`, or a copy of it if its memory is already spoken for.
  Step& own_step(const Value& result, bool is_update) {
    std::size_t index = step_of_[result.id()];
    const Step& step = schedule_.steps[index];
    if (step.home || step.updates || (is_update && step.writes_whole))
      index = add_op(apply_op(Copy{}, {result}));
    return schedule_.steps[index];
  }

  const Computation& computation_;
  Plan& plan_;
  std::vector<std::size_t> step_of_;
  std::map<NodeId, std::shared_ptr<BodyPlan>> bodies_;
  Schedule schedule_;
};

}  // namespace

std::size_t Schedule::add(Step step) {
  const std::size_t index = steps.size();
  for (const Read& read : step.reads) {
    std::vector<std::size_t>& readers = steps[read.source].readers;
    if (readers.empty() || readers.back() != index) readers.push_back(index);
  }
  steps.push_back(std::move(step));
  return index;
}

Schedule lower(const Computation& computation, const CompileOptions& options, Cuts cuts,
               Shared& shared, Plan& plan) {
  return Lowering(computation, options, cuts, shared, plan).finish();
}

Signature signature_of(const Step& step, Index batch_rows, Index rows) {
  Signature whole = weft::signature_of(step.node, batch_rows);
  return step.rows > 0 ? signature_of_tile(std::move(whole), step.split, rows) : whole;
}

}  // namespace weft::compiler
