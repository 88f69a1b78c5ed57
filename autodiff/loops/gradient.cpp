// The gradient of a scan is a scan the other way. Its state is the adjoint of the forward state,
// and its items are what the forward steps saved. A captured Value gets the sum of a term over all
// steps, and as much of that sum as possible is left until after the loop:
//
//     for each step:                        for each step:  emit d
//       du += matmul(transpose(h), d)  ->   du = matmul(transpose(all h), all d)
//
// One large product is faster than many small ones, and a loop without sums over rows can be cut
// into tiles.

#include <weft/autodiff/adjoint.hpp>
#include <weft/autodiff/loops/builder.hpp>
#include <weft/autodiff/loops/saving.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace weft::detail {
namespace {

/// The sums of some nodes of a loop's body over all steps.
class Totals {
 public:
  /// With `may_emit`, terms may be kept for all steps. With `must_emit`, no state may add them up.
  Totals(LoopBuilder& loop, bool may_emit, bool must_emit)
      : loop_(loop), may_emit_(may_emit), must_emit_(must_emit) {}

  /// Before the loop is finished.
  void prepare(const Inputs& terms) {
    for (const Value& node : loop_.trace().varying_ancestors(terms)) {
      const auto gains = [&](NodeId input) { return gaining_.contains(input); };
      // The terms of a sum over an inner loop's steps are too many to hold.
      const bool is_small_sum = is_op(node, kinds::sum) && !part_number(node.input(0));
      if (is_contraction(node) || is_small_sum ||
          (is_linear(node) && std::ranges::any_of(node.node().inputs, gains)))
        gaining_.insert(node.id());
    }
    Inputs leaves;
    for (Inputs open = terms; !open.empty();) {
      const Value node = open.back();
      open.pop_back();
      if (!summed_.emplace(node, Value()).second) continue;
      if (!gaining_.contains(node.id())) {
        leaves.push_back(node);
      } else if (is_contraction(node)) {
        for (const Value& input : node.inputs()) emit(input);
      } else {
        for (std::size_t i = 0; i < node.node().inputs.size(); ++i) {
          if (!is_factor(node, i)) open.push_back(node.input(i));
        }
      }
    }
    for (const Value& leaf : leaves) must_emit_ ? emit(leaf) : accumulate(leaf);
  }

  void finish(const LoopResults& results) {
    const auto all_of = [&](const Value& node) { return results.emitted[emitted_.at(node.id())]; };
    for (auto& [node, total] : summed_) {
      Inputs inputs = node.inputs();
      if (const auto state = accumulators_.find(node.id()); state != accumulators_.end()) {
        total = cast(results.last[state->second], node.dtype());
      } else if (!gaining_.contains(node.id())) {
        total = sum(all_of(node), 0);
      } else if (is_contraction(node)) {
        std::ranges::transform(inputs, inputs.begin(), all_of);
        total = apply_op(node.node().op, inputs);
      } else if (is_op(node, kinds::sum) && attribute_of<int>(node, "first") == 0 &&
                 emitted_.contains(inputs[0].id()) && !gaining_.contains(inputs[0].id())) {
        total = sum_axes(all_of(inputs[0]), 0, attribute_of<int>(node, "last") + 1);
      } else {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          if (!is_factor(node, i)) inputs[i] = summed_.at(inputs[i]);
        }
        total = apply_op(node.node().op, inputs);
      }
    }
  }

  [[nodiscard]] const Value& of(const Value& term) const { return summed_.at(term); }

 private:
  /// Whether it sums over leading axes of its inputs, so that the steps can be one more of those.
  [[nodiscard]] bool is_contraction(const Value& node) const {
    return may_emit_ && (is_sum_of_outer_products(node) || is_op(node, kinds::sum_by_index));
  }

  /// Whether an input is the same in all steps, and multiplies or divides the other.
  [[nodiscard]] bool is_factor(const Value& node, std::size_t input) const {
    const bool scales = is_op(node, kinds::multiply) || (is_op(node, kinds::divide) && input == 1);
    return scales && !loop_.trace().varies(node.input(input));
  }

  [[nodiscard]] bool is_linear(const Value& node) const {
    return is_op(node, kinds::add, kinds::subtract, kinds::negate, kinds::identity, kinds::reshape,
                 kinds::transpose, kinds::pad, kinds::slice, kinds::concatenate,
                 kinds::broadcast_to) ||
           is_factor(node, 0) || is_factor(node, 1);
  }

  void emit(const Value& node) { emitted_.emplace(node.id(), loop_.emit({node})); }

  /// In double, since a long sum in f32 would drift. What is emitted anyway is summed from there.
  void accumulate(const Value& term) {
    if (emitted_.contains(term.id())) return;
    const Value state =
        loop_.state(broadcast_to(term.graph().constant(0, DType::f64), term.shape()));
    loop_.set_next(state, state + cast(term, DType::f64));
    accumulators_.emplace(term.id(), loop_.place_of(state));
  }

  LoopBuilder& loop_;
  bool may_emit_;
  bool must_emit_;
  /// The nodes whose op is better applied after the loop.
  std::set<NodeId> gaining_;
  /// Each after its inputs.
  std::map<Value, Value, NodeOrder> summed_;
  std::map<NodeId, std::size_t> emitted_;
  std::map<NodeId, std::size_t> accumulators_;
};

/// For each input of a scan, whether an adjoint can reach it from the outputs that have one, and go
/// on from there to an input that is wanted. A state counts at any step.
std::vector<bool> active_inputs(const ScanOp& scan, const JointBackward& at) {
  const Computation& body = scan.body;
  const std::vector<Value> nodes = ancestors(body.graph, body.outputs);
  std::vector<bool> depends(body.graph.size());
  std::vector<bool> matters(body.graph.size());
  for (std::size_t i = 0; i < body.inputs.size(); ++i) depends[body.inputs[i].id()] = at.wanted[i];
  for (std::size_t i = 0; i < body.outputs.size(); ++i) {
    if (at.adjoints[i].empty()) continue;
    matters[body.outputs[i].id()] = true;
    if (i < scan.course.states) matters[body.inputs[i].id()] = true;  // There may be no steps.
  }
  bool has_grown = true;
  const auto pass = [&](std::vector<bool>& marks, NodeId from, const Value& to) {
    if (!marks[from] || marks[to.id()] || !(is_float(to.dtype()) || is_tuple(to))) return;
    has_grown = marks[to.id()] = true;
  };
  while (std::exchange(has_grown, false)) {
    for (const Value& node : nodes) {
      for (const NodeId input : node.node().inputs) pass(depends, input, node);
    }
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      for (const Value& input : node->inputs()) pass(matters, node->id(), input);
    }
    for (std::size_t i = 0; i < scan.course.states; ++i) {
      pass(depends, body.outputs[i].id(), body.inputs[i]);
      pass(matters, body.inputs[i].id(), body.outputs[i]);
    }
  }
  std::vector<bool> active;
  for (const Value& input : body.inputs)
    active.push_back(depends[input.id()] && matters[input.id()] && is_float(input.dtype()));
  return active;
}

class BackwardScan {
 public:
  BackwardScan(const ScanOp& scan, const JointBackward& at)
      : scan_(scan),
        at_(at),
        course_(scan.course),
        graph_(at.outputs[0].graph()),
        is_active_(active_inputs(scan, at)),
        loop_(
            graph_,
            {.steps = course_.steps, .reverse = !course_.reverse, .retraces = !course_.retraces}) {
    if (course_.limit)
      loop_.limit_to(course_.stops ? at.outputs[course_.states] : at.inputs[*course_.limit]);
  }

  std::vector<Value> gradients() {
    std::vector<Value> gradients(at_.inputs.size());
    if (std::ranges::count(is_active_, true) == 0) return gradients;
    const Inputs terms = terms_of_a_step();
    std::vector<std::size_t> places(terms.size());
    Inputs summed;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (i < course_.states && is_active_[i])
        loop_.set_next(carried_[i], terms[i].empty() ? zeros_like(carried_[i]) : terms[i]);
      if (i < course_.states || terms[i].empty()) continue;
      if (i < course_.first_captured()) places[i] = loop_.emit({terms[i], scan_.axis_of_input(i)});
      if (i >= course_.first_captured()) summed.push_back(terms[i]);
    }
    // A loop that ends early must not pay for the steps that it leaves out. And ranks can add up
    // what the steps over their rows emit, but not what a state has become.
    const bool goes_over_ranks = graph_.ranks() && counts_rows(course_.steps);
    Totals totals(loop_, !course_.limit && !scan_.spares_memory, goes_over_ranks);
    totals.prepare(summed);
    const bool has_loop = std::ranges::any_of(carried_, std::not_fn(&Value::empty)) ||
                          std::ranges::any_of(terms, std::not_fn(&Value::empty));
    if (!has_loop) return gradients;
    const LoopResults results = loop_.finish(scan_.spares_memory);
    totals.finish(results);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (i < course_.states) {
        if (is_active_[i]) gradients[i] = results.last[loop_.place_of(carried_[i])];
      } else if (!terms[i].empty()) {
        gradients[i] =
            i < course_.first_captured() ? results.emitted[places[i]] : totals.of(terms[i]);
      }
    }
    return gradients;
  }

 private:
  /// For each input of the body, its adjoint in one step, or an empty Value.
  Inputs terms_of_a_step() {
    Inputs inputs;
    Inputs active;
    for (std::size_t i = 0; i < at_.inputs.size(); ++i) {
      if (i < course_.states) {
        inputs.push_back(loop_.item({at_.outputs[scan_.first_saved() + i]}));
      } else if (i < course_.first_captured()) {
        inputs.push_back(loop_.item({at_.inputs[i], scan_.axis_of_input(i)}));
      } else {
        // One captured Value may depend on another, and the sweep must end at each.
        inputs.push_back(identity(at_.inputs[i]).named(at_.inputs[i].label()));
      }
      if (is_active_[i]) active.push_back(inputs.back());
    }
    const Inputs images = replay(scan_.body, inputs, graph_);
    const NodeId first_backward = graph_.size();
    Inputs found;
    for (const Adjoint& adjoint : sweep_back(seeds(images), active)) found.push_back(adjoint.value);
    found = with_saved_values(found, images, first_backward);
    Inputs terms(inputs.size());
    for (std::size_t i = 0, next = 0; i < terms.size(); ++i) {
      if (is_active_[i]) terms[i] = found[next++];
    }
    return terms;
  }

  std::vector<Seed> seeds(const Inputs& images) {
    const Value live_rows = live_rows_of_a_step();
    std::vector<Seed> seeds;
    carried_.resize(course_.states);
    for (std::size_t i = 0; i < at_.adjoints.size(); ++i) {
      const Value& given = at_.adjoints[i];
      Adjoint adjoint;
      if (i < course_.states && is_active_[i]) {
        adjoint.value = carried_[i] =
            loop_.state(given.empty() ? zeros_like(at_.inputs[i]) : given);
      } else if (i >= course_.first_emitted() && !given.empty()) {
        adjoint.value = loop_.item({given, scan_.axis_of_output(i)});
      } else {
        continue;
      }
      if (!live_rows.empty() && adjoint.value.rank() > 0 &&
          adjoint.value.shape()[0] == live_rows.shape()[0])
        adjoint = {adjoint.value, along_rows(live_rows, adjoint.value), live_rows, true};
      seeds.push_back({images[scan_.body.outputs[i].id()], adjoint});
    }
    return seeds;
  }

  /// The rows that the objective reads in this step or a later one, if it is known to ignore some.
  Value live_rows_of_a_step() {
    const Value& live = at_.live_rows;
    if (live.empty() || live.rank() > 2) return {};
    // The mask has the axis of steps either for all the outputs that have adjoints, or for none.
    std::set<int> axes;
    for (std::size_t i = 0; i < at_.adjoints.size(); ++i) {
      if (at_.adjoints[i].empty()) continue;
      axes.insert(i < course_.states ? live.rank()
                                     : std::min(scan_.axis_of_output(i), live.rank()));
    }
    const int axis = *axes.begin();
    const bool has_steps = axis < live.rank();
    if (axes.size() > 1 || live.rank() != (has_steps ? 2 : 1)) return {};
    const Index rows = live.shape()[has_steps ? 1 - axis : 0];
    if (!scan_.keeps_apart(rows)) return {};
    if (!has_steps) return live;
    const Value later = loop_.state(broadcast_to(graph_.constant(0, live.dtype()), {rows}));
    Value now = where(loop_.item({live, axis}), 1, later);
    loop_.set_next(later, now);
    return now;
  }

  /// The terms, reading what the forward loop saved in the place of computing it again.
  Inputs with_saved_values(Inputs terms, const Inputs& images, NodeId first_backward) {
    Inputs given = terms;
    std::erase_if(given, std::mem_fn(&Value::empty));
    Inputs forward;
    Inputs needed;
    for (const Value& node : loop_.trace().varying_ancestors(given)) {
      if (node.id() < first_backward) forward.push_back(node);
      for (const Value& input : node.id() < first_backward ? Inputs() : node.inputs())
        needed.push_back(input);
    }
    Inputs offered;
    std::map<NodeId, Value> of_all_steps;
    for (std::size_t i = scan_.first_saved() + course_.states; i < at_.outputs.size(); ++i)
      of_all_steps[offered.emplace_back(images[scan_.body.outputs[i].id()]).id()] = at_.outputs[i];
    std::vector<Substitution> saved;
    for (const Value& node : worth_saving(forward, offered, needed))
      saved.push_back({node, loop_.item({of_all_steps.at(node.id())})});
    given = substitute_all(given, saved, Draws::shared);
    auto next = given.begin();
    for (Value& term : terms) term = term.empty() ? term : *next++;
    return terms;
  }

  const ScanOp& scan_;
  const JointBackward& at_;
  const Course& course_;
  Graph graph_;
  std::vector<bool> is_active_;
  LoopBuilder loop_;
  /// For each forward state that is active, the state that is its adjoint.
  Inputs carried_;
};

}  // namespace

std::vector<Value> ScanOp::gradients(const JointBackward& at) const {
  return BackwardScan(*this, at).gradients();
}

}  // namespace weft::detail
