#pragma once

#include <weft/autodiff/loops/scan_op.hpp>
#include <weft/graph/trace.hpp>

namespace weft::detail {

/// A sequence, or what a step adds to one, and the axis that counts its steps.
struct Along {
  Value value;
  int axis = 0;

  [[nodiscard]] Type type_of_item() const {
    return {join(value.shape().axes(0, axis), value.shape().axes(axis + 1)), value.dtype()};
  }
};

/// The outputs of a loop.
struct LoopResults {
  Inputs last;
  Inputs emitted;
  /// If it stops.
  Value steps_taken;
};

/// Puts a loop together. The caller builds one step in the graph itself, on the stand-ins that this
/// gives out, and may add states and sequences as it goes.
class LoopBuilder {
 public:
  /// Of `course` it takes the steps, their order and where a limit cuts them.
  LoopBuilder(Graph graph, const Course& course);

  /// The stand-in for a new state, which stays as it is until `set_next`.
  Value state(const Value& first);
  void set_next(const Value& state, const Value& next);
  /// The stand-in for the items of a sequence.
  Value item(const Along& sequence);
  /// Gives its place among `LoopResults::emitted`.
  std::size_t emit(const Along& result);
  /// Only so many steps run. It is an i32 scalar, or else empty.
  void limit_to(const Value& steps) { limit_ = steps; }
  /// The step in which this i32 scalar is not 0 is the last.
  void stop_when(const Value& stop) { stop_ = stop; }

  [[nodiscard]] Trace& trace() { return trace_; }
  /// The place of a state among `LoopResults::last`.
  [[nodiscard]] std::size_t place_of(const Value& state) const;

  /// As a ScanOp.
  LoopResults finish(bool spares_memory = false);
  /// As a Loop. All axes are 0, and the last `saved` results are as Course::saved says.
  LoopResults finish_to_run(std::size_t saved);

 private:
  struct State {
    Value first;
    Value stand_in;
    Value next;
  };
  struct Sequence {
    Along whole;
    Value stand_in;
  };
  struct Closed {
    Course course;
    Computation body;
    Inputs inputs;
  };

  [[nodiscard]] Inputs results() const;
  void save_for_gradients(bool spares_memory);
  /// `closure_of` is given the stand-ins and the results.
  Closed close(const std::function<Closure(const Inputs&, const Inputs&)>& closure_of);
  LoopResults apply(std::shared_ptr<const LoopOp> op, const Inputs& inputs) const;

  Trace trace_;
  Course course_;
  std::vector<State> states_;
  std::vector<Sequence> sequences_;
  std::vector<Along> emitted_;
  Value limit_;
  Value stop_;
};

/// `results` with numbers of their own for each step or row, from the random ops that were made
/// during the trace. `stand_in_for` is given a key of `shape` for each op, and gives the stand-in
/// that the op then reads. Training noise stays tied to the `sources` of the stand-ins.
Inputs with_draws_apart(const Trace& trace, const Inputs& results, const Shape& shape,
                        const Inputs& sources,
                        const std::function<Value(const Value& keys)>& stand_in_for);

/// What to call a stand-in for a part of `source`: "item of x", or "item#12".
std::string name_for(std::string_view part, const Value& source);

}  // namespace weft::detail
