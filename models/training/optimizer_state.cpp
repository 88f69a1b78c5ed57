#include <weft/graph/graph_state.hpp>
#include <weft/graph/program.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/transform.hpp>
#include <weft/models/training/objective.hpp>
#include <weft/models/training/optimizer_state.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <unordered_map>

namespace weft::detail {
namespace {

/// Equal for equal expressions, wherever in a graph they stand.
std::string hash_of_expression(const Value& value) {
  std::unordered_map<NodeId, std::uint64_t> hashes;
  for (const Value& part : ancestors(value.graph(), {value})) {
    const Node& node = part.node();
    Random hash = Random().split(node.op ? node.op->name() + settings_of(node) : node.name);
    if (node.kind == Node::Kind::constant)
      hash = hash.split({static_cast<const char*>(node.data.data()),
                         static_cast<std::size_t>(node.type.bytes())});
    for (const NodeId input : node.inputs) hash = hash.split(hashes.at(input));
    hashes[part.id()] = hash.bits();
  }
  return fmt::format("{:016x}", hashes.at(value.id()));
}

/// Whether `factor`, a function of `step`, is 0 at the number in `count` and at ever later ones. A
/// schedule that also reads a feed cannot be asked, and never runs out.
std::function<bool()> test_of_running_out(const Value& step, const Value& factor, Tensor count) {
  const auto is_fed = [&](const Value& node) {
    return !node.is(step) && (node.node().kind == Node::Kind::input || node.shape().has_symbols());
  };
  if (std::ranges::any_of(ancestors(step.graph(), {factor}), is_fed)) return {};
  return
      [program = compile({step}, {max(abs(factor))}, {}, as_a_function), count = std::move(count)] {
        for (Index ahead = 0; ahead < Index{1} << 40; ahead += 1 + ahead / 2) {
          const double later = count.item() + static_cast<double>(ahead);
          if (program({Tensor::full({}, later, DType::f64)})[0].item() != 0) return false;
        }
        return true;
      };
}

}  // namespace

OptimizerState::OptimizerState(OptimizerRecord record, const std::vector<Value>& weights,
                               const Schedule& schedule)
    : graph_(weights.at(0).graph()) {
  std::vector<Value> by_name = weights;
  std::ranges::sort(by_name, {}, &Value::label);
  record.weights = hash_of_names(by_name);
  if (!schedule) {
    join_or_add(std::move(record));
    return;
  }
  // The schedule is one of the settings, which decide whose count of steps it will read.
  const Value any_step = graph_.input("step", {}, DType::f64);
  const Value factor = cast(schedule(any_step), graph_.dtype());
  record.settings += ", schedule " + hash_of_expression(factor);
  join_or_add(std::move(record));
  factor_ = substitute(factor, {{any_step, step()}}, Draws::shared);
  if (!record_->has_run_out)
    record_->has_run_out = test_of_running_out(any_step, factor, step().node().data);
}

void OptimizerState::join_or_add(OptimizerRecord record) {
  record.is_named = !record.name.empty();
  for (const std::shared_ptr<OptimizerRecord>& other : graph_.internals().optimizers) {
    const bool agrees = other->kind == record.kind && other->settings == record.settings;
    if (record.is_named && other->name == record.name) {
      if (!other->is_named)
        fail("{}: an unnamed optimiser has taken this name; choose another", record.name);
      if (!agrees) {
        fail(
            "{}: optimisers of one name share their state, but one is {} with {} and another {} "
            "with {}; make them agree, or give each a name of its own",
            record.name, other->kind, other->settings, record.kind, record.settings);
      }
      record_ = other;
    }
    if (!record.is_named && !other->is_named && agrees && other->weights == record.weights)
      record_ = other;
  }
  if (record_) return;
  if (!record.is_named) record.name = graph_.unused_name(record.kind);
  record_ = std::make_shared<OptimizerRecord>(std::move(record));
  graph_.internals().optimizers.push_back(record_);
}

Value OptimizerState::adopt(const Value& variable) {
  graph_.internals().nodes[variable.id()].optimizer = record_;
  return variable;
}

Value OptimizerState::variable(const std::string& role, const Tensor& first, VariableRole kind) {
  const std::string name = record_->name + "." + role;
  const bool is_ours =
      graph_.has_variable(name) && graph_.variable(name).node().optimizer == record_;
  return is_ours ? graph_.variable(name) : adopt(graph_.state(name, first, kind));
}

Value OptimizerState::beside(const Value& weight, const std::string& role) {
  return variable(role + "." + weight.label(), Tensor::zeros(weight.shape(), weight.dtype()));
}

Value OptimizerState::step() {
  const std::string name = record_->name + ".step";
  return graph_.has_variable(name) ? variable("step", {}) : adopt(step_counter(graph_, name));
}

Value OptimizerState::rate() {
  const Value base = variable("rate", Tensor::full({}, record_->rate.value(), graph_.dtype()));
  return factor_.empty() ? base : base * factor_;
}

std::string hash_of_names(const std::vector<Value>& variables) {
  Random hash;
  for (const Value& variable : variables) hash = hash.split(variable.label() + '\n');
  return fmt::format("{:016x}", hash.bits());
}

void set_step_counters(Graph graph, Index steps) {
  for (const Value& variable : graph.variables()) {
    if (variable.label() == "step" || variable.label().ends_with(".step"))
      graph.write(variable, Tensor::full({}, static_cast<double>(steps), DType::f64));
  }
}

}  // namespace weft::detail
