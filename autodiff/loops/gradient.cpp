// The gradient of a scan is a scan the other way. Its state is the adjoint of the forward state,
// and its items are what the forward steps saved. The masks of adjoint.hpp go round the loop as
// further states and items, which like any others cost nothing unless they are read.

#include <weft/autodiff/adjoint.hpp>
#include <weft/autodiff/loops/builder.hpp>
#include <weft/autodiff/loops/saving.hpp>
#include <weft/autodiff/loops/totals.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <map>

namespace weft::detail {
namespace {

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

/// As a loop keeps it: in i32, so that no gradient follows it, and in the shape of what it masks.
Value stored_mask(const Value& mask, const Shape& shape) {
  return broadcast_to(unchecked_cast(not_equal(mask, 0), DType::i32), shape);
}

/// That of an adjoint which may be absent, or have none.
Value stored_mask(const Adjoint& adjoint, const Value& node) {
  if (!adjoint.mask.empty()) return stored_mask(adjoint.mask, node.shape());
  return broadcast_to(node.graph().constant(adjoint.value.empty() ? 0 : 1, DType::i32),
                      node.shape());
}

class BackwardScan {
 public:
  BackwardScan(const ScanOp& scan, const JointBackward& at, const std::vector<Adjoint>& given)
      : scan_(scan),
        at_(at),
        given_(given),
        course_(scan.course),
        graph_(at.outputs[0].graph()),
        is_active_(active_inputs(scan, at)),
        is_weighted_(std::ranges::any_of(given, &Adjoint::is_weighted)),
        loop_(graph_,
              {.steps = course_.steps, .reverse = !course_.reverse, .retraces = !course_.retraces}),
        carried_(course_.states) {
    if (course_.limit)
      loop_.limit_to(course_.stops ? at.outputs[course_.states] : at.inputs[*course_.limit]);
  }

  std::vector<Adjoint> adjoints() {
    std::vector<Adjoint> adjoints(at_.inputs.size());
    if (std::ranges::count(is_active_, true) == 0) return adjoints;
    const std::vector<Adjoint> terms = terms_of_a_step();
    std::vector<Ending> endings;
    Inputs summed;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (i < course_.states) {
        if (is_active_[i]) endings.push_back(carry(i, terms[i], adjoints[i]));
      } else if (terms[i].value.empty()) {
        continue;
      } else if (i < course_.first_captured()) {
        endings.push_back(emit(terms[i], scan_.axis_of_input(i), adjoints[i]));
      } else {
        endings.push_back(unite_masks(terms[i], adjoints[i]));
        summed.push_back(terms[i].value);
      }
    }
    if (endings.empty()) return adjoints;
    const Totals totals(loop_, summed, where_terms_may_wait());
    const LoopResults results = loop_.finish(scan_.spares_memory);
    for (const auto& ending : endings) ending(results);
    const Inputs sums = totals.sums(results);
    for (std::size_t i = 0, next = 0; i < terms.size(); ++i) {
      if (i >= course_.first_captured() && !terms[i].value.empty())
        adjoints[i].value = sums[next++];
      adjoints[i].is_weighted = is_weighted_;
    }
    return adjoints;
  }

 private:
  /// Fills in the adjoint of one of the scan's inputs, once the loop is finished.
  using Ending = std::function<void(const LoopResults&)>;

  /// The stand-ins for the adjoint of a forward state, and for its mask if it needs one.
  struct Carried {
    Value value;
    Value mask;
  };

  [[nodiscard]] Totals::Keeping where_terms_may_wait() const {
    // Ranks can add up what the steps over their rows emit, but not what a state has become.
    if (graph_.ranks() && counts_rows(course_.steps)) return Totals::Keeping::only_emitted;
    // A loop that ends early must not pay for the steps that it leaves out.
    return course_.limit || scan_.spares_memory ? Totals::Keeping::only_in_states
                                                : Totals::Keeping::anywhere;
  }

  Ending carry(std::size_t state, const Adjoint& term, Adjoint& adjoint) {
    const auto& [value, mask] = carried_[state];
    loop_.set_next(value, term.value.empty() ? zeros_like(value) : term.value);
    if (!mask.empty()) loop_.set_next(mask, stored_mask(term, value));
    return [this, &adjoint, own = carried_[state]](const LoopResults& results) {
      adjoint.value = results.last[loop_.place_of(own.value)];
      if (!own.mask.empty())
        adjoint.mask = unchecked_cast(results.last[loop_.place_of(own.mask)], own.value.dtype());
    };
  }

  Ending emit(const Adjoint& term, int axis, Adjoint& adjoint) {
    const auto place_of = [&](const Value& mask, const Shape& shape) {
      const bool fits = !mask.empty() && axis <= shape.rank();
      return fits ? std::optional(loop_.emit({stored_mask(mask, shape), axis})) : std::nullopt;
    };
    const std::size_t value = loop_.emit({term.value, axis});
    const auto mask = place_of(term.mask, term.value.shape());
    const auto rows =
        place_of(term.live_rows, term.live_rows.empty() ? Shape() : term.live_rows.shape());
    return [=, &adjoint](const LoopResults& results) {
      adjoint.value = results.emitted[value];
      if (mask) adjoint.mask = unchecked_cast(results.emitted[*mask], adjoint.value.dtype());
      if (rows) adjoint.live_rows = unchecked_cast(results.emitted[*rows], adjoint.value.dtype());
    };
  }

  /// An element of a captured Value is ignored if every step ignores it.
  Ending unite_masks(const Adjoint& term, Adjoint& adjoint) {
    if (term.mask.empty() || where_terms_may_wait() == Totals::Keeping::only_emitted)
      return [](const LoopResults&) {};
    const Value so_far = loop_.state(stored_mask(Adjoint(), term.value));
    loop_.set_next(so_far, maximum(so_far, stored_mask(term, term.value)));
    return [&adjoint, place = loop_.place_of(so_far),
            dtype = term.value.dtype()](const LoopResults& results) {
      adjoint.mask = unchecked_cast(results.last[place], dtype);
    };
  }

  /// The forward step's inputs. Each is a node of its own, at which the sweep ends with its mask.
  Inputs inputs_of_a_step() {
    Inputs inputs = at_.inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (i < course_.states) {
        inputs[i] = loop_.item({at_.outputs[scan_.first_saved() + i]});
      } else if (i < course_.first_captured()) {
        inputs[i] = loop_.item({inputs[i], scan_.axis_of_input(i)});
      }
      inputs[i] = identity(inputs[i]).named(inputs[i].label());
    }
    return inputs;
  }

  /// For each input of the body, its adjoint in one step.
  std::vector<Adjoint> terms_of_a_step() {
    const Inputs inputs = inputs_of_a_step();
    Inputs active;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_active_[i]) active.push_back(inputs[i]);
    }
    const Inputs images = replay(scan_.body, inputs, graph_);
    const NodeId first_backward = graph_.size();
    std::vector<Adjoint> seeds = adjoints_of_outputs();
    std::vector<Adjoint> terms(inputs.size());
    // A state whose adjoint comes out of a step with a mask must go into the next with it.
    for (bool lacks_a_mask = true; std::exchange(lacks_a_mask, false);) {
      std::vector<Seed> seeded;
      for (std::size_t i = 0; i < seeds.size(); ++i)
        seeded.push_back({images[scan_.body.outputs[i].id()], seeds[i]});
      std::erase_if(seeded, [](const Seed& seed) { return seed.adjoint.value.empty(); });
      const std::vector<Adjoint> found = sweep_back(seeded, active);
      for (std::size_t i = 0, next = 0; i < terms.size(); ++i) {
        if (!is_active_[i]) continue;
        terms[i] = found[next++];
        is_weighted_ = is_weighted_ || terms[i].is_weighted;
        if (i >= course_.states || !carried_[i].mask.empty() || !seeds[i].live_rows.empty())
          continue;
        if (!terms[i].value.empty() && terms[i].mask.empty()) continue;
        carry_mask(i, seeds[i]);
        lacks_a_mask = true;
      }
    }
    read_saved_values(terms, images, first_backward);
    return terms;
  }

  void carry_mask(std::size_t state, Adjoint& seed) {
    carried_[state].mask = loop_.state(stored_mask(given_[state], at_.inputs[state]));
    seed.mask = unchecked_cast(carried_[state].mask, seed.value.dtype());
    seed.is_weighted = is_weighted_;
  }

  /// For each output of the body, its adjoint in one step.
  std::vector<Adjoint> adjoints_of_outputs() {
    const Value live_rows = live_rows_of_a_step();
    std::vector<Adjoint> seeds(given_.size());
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      const Adjoint& given = given_[i];
      Adjoint& seed = seeds[i];
      if (i < course_.states && is_active_[i]) {
        seed.value = carried_[i].value =
            loop_.state(given.value.empty() ? zeros_like(at_.inputs[i]) : given.value);
      } else if (i >= course_.first_emitted() && !given.value.empty()) {
        seed.value = loop_.item({given.value, scan_.axis_of_output(i)});
      } else {
        continue;
      }
      seed.is_weighted = is_weighted_;
      if (!live_rows.empty() && seed.value.rank() > 0 &&
          seed.value.shape()[0] == live_rows.shape()[0]) {
        seed.mask = along_rows(live_rows, seed.value);
        seed.live_rows = live_rows;
      } else if (i < course_.states) {
        if (given.value.empty() || !given.mask.empty()) carry_mask(i, seed);
      } else if (!given.mask.empty()) {
        seed.mask =
            loop_.item({broadcast_to(given.mask, given.value.shape()), scan_.axis_of_output(i)});
      }
    }
    return seeds;
  }

  /// The rows that the objective reads in this step or a later one. It is empty unless each output
  /// with an adjoint has ignored rows, and the loop keeps those apart.
  Value live_rows_of_a_step() {
    // Masks over the rows alone, and over the rows and the steps.
    Inputs fixed;
    std::vector<Along> by_step;
    for (std::size_t i = 0; i < given_.size(); ++i) {
      if (given_[i].value.empty()) continue;
      const Value& live = given_[i].live_rows;
      if (live.empty()) return {};
      const bool has_steps = i >= course_.states && scan_.axis_of_output(i) < live.rank();
      if (live.rank() != (has_steps ? 2 : 1)) return {};
      has_steps ? by_step.push_back({live, scan_.axis_of_output(i)}) : fixed.push_back(live);
    }
    Inputs masks = fixed;
    for (const Along& live : by_step) masks.push_back(loop_.item(live));
    const Shape rows = masks[0].shape();
    const auto has_other_rows = [&](const Value& mask) { return mask.shape() != rows; };
    if (std::ranges::any_of(masks, has_other_rows) || !scan_.keeps_apart(rows[0])) return {};

    const Value later = loop_.state(broadcast_to(graph_.constant(0, DType::i32), rows));
    Value now = later;
    for (const Value& mask : masks) now = maximum(now, stored_mask(mask, rows));
    loop_.set_next(later, now);
    return unchecked_cast(now, graph_.dtype());
  }

  /// Makes the terms read what the forward loop saved, in the place of computing it again.
  void read_saved_values(std::vector<Adjoint>& terms, const Inputs& images, NodeId first_backward) {
    std::vector<Value*> parts;
    for (Adjoint& term : terms)
      parts.insert(parts.end(), {&term.value, &term.mask, &term.live_rows});
    std::erase_if(parts, [](const Value* part) { return part->empty(); });
    Inputs given;
    for (const Value* part : parts) given.push_back(*part);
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
    for (std::size_t i = 0; i < parts.size(); ++i) *parts[i] = given[i];
  }

  const ScanOp& scan_;
  const JointBackward& at_;
  const std::vector<Adjoint>& given_;
  const Course& course_;
  Graph graph_;
  std::vector<bool> is_active_;
  bool is_weighted_;
  LoopBuilder loop_;
  /// For each forward state.
  std::vector<Carried> carried_;
};

}  // namespace

std::vector<Adjoint> ScanOp::adjoints(const JointBackward& at,
                                      const std::vector<Adjoint>& given) const {
  return BackwardScan(*this, at, given).adjoints();
}

std::vector<Value> ScanOp::gradients(const JointBackward& at) const {
  std::vector<Adjoint> given;
  for (const Value& adjoint : at.adjoints) given.push_back({adjoint});
  Inputs values;
  for (const Adjoint& adjoint : adjoints(at, given)) values.push_back(adjoint.value);
  return values;
}

}  // namespace weft::detail
