#include <weft/autodiff/loops/scan.hpp>
#include <weft/graph/call_site.hpp>
#include <weft/models/layers/recurrent.hpp>
#include <weft/models/layers/regularization.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft {
namespace {

/// The weights of some units on the input and on the state.
struct Gate {
  Gate(const Value& x, Index units, Index outputs, const std::string& name,
       const Initializer& bias = init::zeros())
      : input(x.graph(), x.shape()[2], outputs, name + ".input", {.bias = bias}),
        state(x.graph(), units, outputs, name + ".state", {.bias = {}}) {}

  Value operator()(const Value& x, const Value& h) const { return input(x) + state(h); }

  Dense input;
  Dense state;
};

/// The next states, h first, from the states and the input of one step.
using Cell = std::function<Inputs(const Inputs& state, const Value& x)>;

struct CellKind {
  const char* name;
  std::size_t states;
  /// Makes the parameters for a sequence `x`.
  Cell (*make)(const Value& x, Index units, const std::string& name);
};

Cell elman_cell(const Value& sequence, Index units, const std::string& name) {
  return [gate = Gate(sequence, units, units, name)](const Inputs& h, const Value& x) -> Inputs {
    return {tanh(gate(x, h[0]))};
  };
}

Cell gru_cell(const Value& sequence, Index units, const std::string& name) {
  const Gate reset(sequence, units, units, name + ".reset");
  const Gate update(sequence, units, units, name + ".update");
  const Gate fresh(sequence, units, units, name + ".new");
  return [=](const Inputs& state, const Value& x) -> Inputs {
    const Value& h = state[0];
    const Value r = sigmoid(reset(x, h));
    const Value z = sigmoid(update(x, h));
    const Value n = tanh(fresh.input(x) + r * fresh.state(h));
    return {n + z * (h - n)};
  };
}

Cell lstm_cell(const Value& sequence, Index units, const std::string& name) {
  const Initializer remembering = [units](const Shape& shape, Random& /*random*/) {
    Tensor bias = Tensor::zeros(shape);
    std::ranges::fill(bias.elements<float>().subspan(units, units), 1.0F);
    return bias;
  };
  const Gate gates(sequence, units, 4 * units, name, remembering);
  return [=](const Inputs& state, const Value& x) -> Inputs {
    const Value all = gates(x, state[0]);
    const auto quarter = [&](Index i) { return slice(all, 1, i * units, (i + 1) * units); };
    const Value c = sigmoid(quarter(1)) * state[1] + sigmoid(quarter(0)) * tanh(quarter(2));
    return {sigmoid(quarter(3)) * tanh(c), c};
  };
}

constexpr CellKind elman_kind{"elman", 1, elman_cell};
constexpr CellKind gru_kind{"gru", 1, gru_cell};
constexpr CellKind lstm_kind{"lstm", 2, lstm_cell};

void require_sequence(const CellKind& kind, const Value& x, Index units) {
  if (x.rank() != 3 || is_symbolic(x.shape()[2]))
    fail("{}: {} is not [batch, steps, features]", kind.name, x);
  if (units < 1 || units > Index{1} << 22)
    fail("{}: it cannot have {} units", kind.name, Size(units));
}

Value zero_state(const Value& x, Index units) {
  return broadcast_to(x.graph().constant(0), {x.shape()[0], units});
}

/// [batch, steps, 1]: whether each step lies within its row's length.
Value steps_within(const CellKind& kind, const Value& x, const Value& lengths) {
  x.graph().require_own(lengths, kind.name);
  if (lengths.type() != Type{{x.shape()[0]}, DType::i32})
    fail("{}: the lengths {} must be one i32 for each row of {}", kind.name, lengths, x);
  const Index steps = x.shape()[1];
  const Value checked =
      checked_indices(fmt::format("{}.lengths", kind.name), lengths, Size(steps) + 1);
  return expand_dims(expand_dims(positions(x.graph(), steps), 0) < expand_dims(checked, 1), 2);
}

/// One layer in one direction. Padding leaves a row's state as it is.
Scan run_cell(const Cell& cell, const Inputs& first, const Value& x, const Value& is_within,
              const ScanOptions& options) {
  const auto step = [&](const Inputs& state, const Inputs& item) {
    Inputs next = cell(state, item[0]);
    for (std::size_t i = 0; i < next.size() && !is_within.empty(); ++i)
      next[i] = where(item[1], next[i], state[i]);
    return next;
  };
  return scan(first, is_within.empty() ? Inputs{x} : Inputs{x, is_within}, step, options);
}

Recurrent stacked(const CellKind& kind, const Traced& input, const RecurrentOptions& options) {
  const CallSite site(input.place);
  require_sequence(kind, input, options.units);
  if (options.layers < 1 || options.layers > 1024)
    fail("{}: it cannot have {} layers", kind.name, options.layers);
  const int ways = options.both_ways ? 2 : 1;
  const std::size_t states = kind.states * static_cast<std::size_t>(options.layers * ways);
  if (!options.state.empty() && options.state.size() != states)
    fail("{}: its state has {} Values, but {} were given", kind.name, states, options.state.size());
  const Inputs first =
      options.state.empty() ? Inputs(states, zero_state(input, options.units)) : options.state;
  const Value is_within =
      options.lengths.empty() ? Value() : steps_within(kind, input, options.lengths);
  const auto without_padding = [&](const Value& x) {
    return is_within.empty() ? x : keep(x, is_within);
  };
  const std::string stem = layer_name(input.graph(), options.name, kind.name);

  Recurrent result{without_padding(input), {}, {}};
  for (Index layer = 0; layer < options.layers; ++layer) {
    const Value x = layer == 0 ? result.each : dropout(result.each, options.dropout);
    Inputs each;
    Inputs last;
    for (int way = 0; way < ways; ++way) {
      const std::string name = stem + (layer > 0 ? fmt::format(".layer{}", layer + 1) : "") +
                               (way > 0 ? ".reverse" : "");
      const auto own = std::span(first).subspan(result.state.size(), kind.states);
      const Scan run =
          run_cell(kind.make(x, options.units, name), {own.begin(), own.end()}, x, is_within,
                   {.axis = 1, .reverse = way > 0, .checkpoint = options.checkpoint});
      each.push_back(run.each[0]);
      last.push_back(run.last[0]);
      result.state.insert(result.state.end(), run.last.begin(), run.last.end());
    }
    result.each = without_padding(concatenate(each, 2));
    result.last = concatenate(last, 1);
  }
  return result;
}

std::vector<Value> unrolled(const CellKind& kind, const Traced& x, Index units,
                            const std::string& name) {
  const CallSite site(x.place);
  require_sequence(kind, x, units);
  if (is_symbolic(x.shape()[1]))
    fail(
        "{0}: the steps of {1} are not fixed, so it cannot be unrolled; call {0}(x, {{.units = "
        "{2}}})",
        kind.name, x, units);
  const Cell cell = kind.make(x, units, layer_name(x.graph(), name, kind.name));
  std::vector<Value> states = unstack(x, 1);
  Value h = zero_state(x, units);
  for (Value& step : states) step = h = cell({h}, step)[0];
  return states;
}

}  // namespace

Recurrent lstm(const Traced& x, const RecurrentOptions& options) {
  return stacked(lstm_kind, x, options);
}
Recurrent gru(const Traced& x, const RecurrentOptions& options) {
  return stacked(gru_kind, x, options);
}
Recurrent elman(const Traced& x, const RecurrentOptions& options) {
  return stacked(elman_kind, x, options);
}

std::vector<Value> gru(const Traced& x, Index units, const std::string& name) {
  return unrolled(gru_kind, x, units, name);
}
std::vector<Value> elman(const Traced& x, Index units, const std::string& name) {
  return unrolled(elman_kind, x, units, name);
}

}  // namespace weft
