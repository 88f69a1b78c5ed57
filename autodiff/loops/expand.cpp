// Makes a scan ready to run. It drops what no used output needs, puts the axis of steps first, and
// lifts out of the loop what does not depend on the state and is faster done for all steps at once.
//
//     for each step:                               a = matmul(all x, w);  v = transpose(u)
//       h = matmul(x, w) + h by u transposed  ->   for each step:  h = a + matmul(h, v)

#include <weft/autodiff/loops/builder.hpp>
#include <weft/autodiff/loops/mapping.hpp>
#include <weft/autodiff/loops/saving.hpp>
#include <weft/graph/liveness.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/builtin.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

/// A node of up to this many bytes leaves the vectors of one step mostly idle, and an op's call
/// costs more than its work.
constexpr Index narrow_bytes = 256;
/// In nanoseconds a byte: what repays a trip through memory for such a node, and for any other.
constexpr double narrow_cost_worth_lifting = 0.04;
constexpr double cost_worth_lifting = 0.12;
/// A lifted node may take this many times the memory that the loop reads and emits anyway.
constexpr Index most_growth = 8;

class Expansion {
 public:
  Expansion(const ScanOp& scan, const Inputs& inputs, const std::vector<bool>& used, Graph target)
      : scan_(scan),
        course_(scan.course),
        live_(scan, used),
        copy_(live_.nodes),
        used_(used),
        graph_(target),
        loop_(std::move(target), course_),
        inputs_(inputs),
        of_all_steps_(scan.body.graph.size()) {
    if (course_.limit) loop_.limit_to(inputs[*course_.limit]);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!live_.inputs[i]) continue;
      const Value& own = scan.body.inputs[i];
      if (i < course_.states) {
        inputs_[i] = loop_.state(inputs[i]);
      } else if (i < course_.first_captured()) {
        of_all_steps_[own.id()] = move_axis(inputs[i], scan.axis_of_input(i), 0);
        inputs_[i] = loop_.item({of_all_steps_[own.id()]});
        room_ += most_growth * typical_bytes(own);
      }
    }
    for (std::size_t i = course_.first_emitted(); i < used.size(); ++i)
      room_ += used[i] ? most_growth * typical_bytes(scan.body.outputs[i]) : 0;
  }

  Inputs outputs() {
    const Inputs images =
        replay(scan_.body, inputs_, graph_, std::bind_front(&Expansion::image_of, this));
    Inputs results;
    for (const Value& output : scan_.body.outputs) results.push_back(images[output.id()]);
    bool has_states = false;
    for (std::size_t i = 0; i < course_.states; ++i) {
      if (live_.outputs[i]) loop_.set_next(inputs_[i], results[i]);
      has_states = has_states || live_.outputs[i];
    }
    if (course_.stops) loop_.stop_when(results[course_.states]);

    Inputs outputs(used_.size());
    const std::vector<std::pair<std::size_t, std::size_t>> places = emit(results, outputs);
    if (has_states || course_.stops || !places.empty()) {
      const LoopResults run = loop_.finish_to_run(saved_);
      for (std::size_t i = 0; i < course_.states; ++i) {
        if (used_[i]) outputs[i] = run.last[loop_.place_of(inputs_[i])];
      }
      if (course_.stops) outputs[course_.states] = run.steps_taken;
      for (const auto& [output, place] : places) outputs[output] = run.emitted[place];
    }
    for (std::size_t i = course_.first_emitted(); i < used_.size(); ++i) {
      if (used_[i]) outputs[i] = move_axis(outputs[i], 0, scan_.axis_of_output(i));
    }
    return outputs;
  }

 private:
  /// Fills in the emitted outputs that need no loop. It gives the others, each with its place among
  /// what the loop emits.
  std::vector<std::pair<std::size_t, std::size_t>> emit(const Inputs& results, Inputs& outputs) {
    std::vector<std::pair<std::size_t, std::size_t>> places;
    std::size_t emitted = 0;
    for (std::size_t i = course_.first_emitted(); i < used_.size(); ++i) {
      if (used_[i]) outputs[i] = known_without_the_loop(scan_.body.outputs[i], results[i]);
      if (!used_[i] || !outputs[i].empty()) continue;
      places.emplace_back(i, loop_.emit({results[i]}));
      const bool is_new = places.back().second == emitted;
      emitted += is_new ? 1 : 0;
      saved_ += is_new && i >= scan_.first_saved() ? 1 : 0;
    }
    return places;
  }

  /// What all steps emit, if that does not depend on the state and all of them run.
  Value known_without_the_loop(const Value& output, const Value& image) {
    if (course_.limit) return {};
    if (!loop_.trace().varies(image))
      return broadcast_to(image, join({course_.steps}, image.shape()));
    return of_all_steps_[output.id()];
  }

  Value image_of(const Value& old, const Inputs& inputs, Graph& target) {
    Value copy = copy_(old, inputs, target);
    if (copy.empty() || is_tuple(old) || part_number(old) || !loop_.trace().varies(copy))
      return copy;
    of_all_steps_[old.id()] = for_all_steps(old, copy);
    if (!of_all_steps_[old.id()].empty() && is_worth_lifting(copy))
      return loop_.item({of_all_steps_[old.id()]});
    const bool has_fixed_weights =
        inputs.size() == 2 && !inputs[1].empty() && !loop_.trace().varies(inputs[1]);
    const Value faster = has_fixed_weights ? with_weights_transposed_first(copy, inputs) : Value();
    return faster.empty() ? copy : faster;
  }

  /// A node that does not depend on the state, for all steps at once; or else an empty Value. Steps
  /// past an early end may hold anything, so they must not be touched.
  Value for_all_steps(const Value& old, const Value& copy) {
    if (course_.limit || is_tuple(copy) || copy.op()->traits().random ||
        copy.rank() == Shape::max_rank || typical_bytes(copy) > std::max(room_, narrow_bytes))
      return {};
    Inputs inputs = copy.inputs();
    std::vector<bool> is_mapped;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      is_mapped.push_back(loop_.trace().varies(inputs[i]));
      if (is_mapped.back()) inputs[i] = of_all_steps_[old.node().inputs[i]];
      if (inputs[i].empty()) return {};
    }
    return map_by_rule(copy, inputs, is_mapped, course_.steps);
  }

  static bool is_worth_lifting(const Value& node) {
    // A mask stays with what it is there to drop.
    const auto* op = node.op_as<Expressible>();
    if (op != nullptr && op->masks_first_input() && node.input(0).op() == nullptr) return true;
    const double cost =
        typical_cost(node) / static_cast<double>(std::max<Index>(typical_bytes(node), 32));
    if (cost > cost_worth_lifting) return true;
    if (typical_bytes(node) > narrow_bytes || cost == 0) return false;
    return op == nullptr || (node.op()->traits().elementwise && cost > narrow_cost_worth_lifting);
  }

  const ScanOp& scan_;
  const Course& course_;
  LiveBody live_;
  LiveCopy copy_;
  const std::vector<bool>& used_;
  Graph graph_;
  LoopBuilder loop_;
  /// What stands for each input of the body.
  Inputs inputs_;
  /// By the id of a node of the body.
  Inputs of_all_steps_;
  Index room_ = 0;
  /// As Course::saved, for the loop that runs.
  std::size_t saved_ = 0;
};

}  // namespace

Inputs ScanOp::expand(const Inputs& inputs, const std::vector<bool>& used, Graph target) const {
  return Expansion(*this, inputs, used, std::move(target)).outputs();
}

}  // namespace weft::detail
