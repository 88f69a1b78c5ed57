#include <weft/graph/call_site.hpp>
#include <weft/models/layers/recurrent.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

/// One unit's weights on the input and on the state.
struct Gate {
  Gate(const Value& x, Index units, const std::string& name)
      : input(x.graph(), x.shape()[2], units, name + ".input"),
        state(x.graph(), units, units, name + ".state", {.bias = {}}) {}

  Dense input;
  Dense state;
};

std::string checked_name(const std::string& kind, const Value& x, const std::string& name) {
  if (x.rank() != 3) fail("{}: {} is not [batch, steps, features]", kind, x);
  return layer_name(x.graph(), name, kind);
}

template <class Cell>
std::vector<Value> unroll(const Value& x, Index units, const Cell& cell) {
  std::vector<Value> states = unstack(x, 1);
  Value h = broadcast_to(x.graph().constant(0), {x.shape()[0], units});
  for (Value& step : states) step = h = cell(step, h);
  return states;
}

}  // namespace

std::vector<Value> elman(const Traced& x, Index units, const std::string& name) {
  const CallSite site(x.place);
  const std::string stem = checked_name("elman", x, name);
  const Gate gate(x, units, stem);
  return unroll(x, units, [&](const Value& input, const Value& h) {
    return tanh(gate.input(input) + gate.state(h));
  });
}

std::vector<Value> gru(const Traced& x, Index units, const std::string& name) {
  const CallSite site(x.place);
  const std::string stem = checked_name("gru", x, name);
  const Gate reset(x, units, stem + ".reset");
  const Gate update(x, units, stem + ".update");
  const Gate fresh(x, units, stem + ".new");
  return unroll(x, units, [&](const Value& input, const Value& h) {
    const Value r = sigmoid(reset.input(input) + reset.state(h));
    const Value z = sigmoid(update.input(input) + update.state(h));
    const Value n = tanh(fresh.input(input) + r * fresh.state(h));
    return n + z * (h - n);
  });
}

}  // namespace weft
