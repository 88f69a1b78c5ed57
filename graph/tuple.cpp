#include <weft/graph/tuple.hpp>

#include <algorithm>

namespace weft {
namespace {

struct Part final : OwnOp {
  Part(std::string tuple_name, std::size_t which) : of(std::move(tuple_name)), number(which) {}

  const void* kind_key() const override { return &typeid(Part); }
  std::string name() const override { return fmt::format("{}.{}", of, number); }
  Type infer(const Inputs& inputs) const override {
    return number == 0 ? inputs[0].type() : inputs[0].node().further_types.at(number - 1);
  }
  Kernel kernel(const Signature& /*signature*/) const override {
    fail("{} is computed together with the other outputs of its op", name());
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"of", of}, {"number", static_cast<Index>(number)}};
  }
  double cost(const Signature& /*signature*/) const override { return 0; }
  Value over_ranks(const OnRanks& at) const override { return at.local; }

  std::string of;
  std::size_t number;
};

}  // namespace

std::optional<std::size_t> part_number(const Value& node) {
  const Op* op = node.op();
  if (op == nullptr || op->kind_key() != &typeid(Part)) return std::nullopt;
  return static_cast<const Part*>(op)->number;
}

std::vector<Value> parts_of(const Value& tuple) {
  Graph graph = tuple.graph();
  std::vector<Value> parts;
  for (std::size_t number = 0; number <= tuple.node().further_types.size(); ++number) {
    // They follow their tuple, unless a transform has dropped those that it did not need.
    const NodeId usual = tuple.id() + 1 + static_cast<NodeId>(number);
    const bool is_there = usual < graph.size() && part_number(graph[usual]) == number &&
                          graph[usual].input(0).is(tuple);
    parts.push_back(is_there ? graph[usual] : apply_op(Part(tuple.op()->name(), number), {tuple}));
  }
  return parts;
}

Type TupleOp::infer(const Inputs& inputs) const {
  const std::vector<Type> types = infer_outputs(inputs);
  if (types.empty()) fail("it has no outputs");
  if (traits().view) fail("an op with several outputs cannot be a view");
  return types[0];
}

std::vector<Value> TupleOp::gradients(const JointBackward& at) const {
  const auto first =
      static_cast<std::size_t>(std::ranges::find(at.wanted, true) - at.wanted.begin());
  return {Op::gradient({at.inputs, at.outputs[0], at.adjoints[0], first})};
}

Value TupleOp::gradient(const Backward& at) const {
  const Inputs outputs = parts_of(at.output);
  Inputs adjoints(outputs.size());
  adjoints[0] = at.adjoint;
  std::vector<bool> wanted(at.inputs.size());
  wanted[at.input] = true;
  return gradients({at.inputs, outputs, adjoints, wanted, at.live_rows}).at(at.input);
}

Value TupleOp::over_ranks(const OnRanks& at) const {
  const auto refuse = [&](Combine /*how*/, const Value& /*local*/) -> Value {
    fail("{} has several outputs and needs all rows at once, so it cannot be distributed",
         at.local);
  };
  return Op::over_ranks({at.inputs, at.local, at.rank, refuse});
}

std::vector<Value> apply_tuple_op(std::shared_ptr<const TupleOp> op, const Inputs& inputs,
                                  std::source_location place) {
  const CallSite site(place);
  return parts_of(apply_op(std::move(op), inputs));
}

}  // namespace weft
