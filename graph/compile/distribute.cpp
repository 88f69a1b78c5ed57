// Makes a graph on one rank's rows compute what it would on the rows of all ranks. Each op says how
// its results combine, and a collective node goes in there, so no learner holds code for MPI.
//
//     sum(x, 0) / row_count(x)   ->   over_ranks(sum(x, 0)) / over_ranks(row_count(x))

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/loop.hpp>
#include <weft/graph/symbols.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <cstring>
#include <set>

namespace weft::compiler {
namespace {

/// Combines its first input over all ranks. A second input is the collective that must come before
/// it: ranks with different numbers of rows get different plans, yet must meet in one order.
struct Collective final : Op {
  Collective(std::shared_ptr<const Ranks> group, Combine kind)
      : ranks(std::move(group)), how(kind) {}

  std::string name() const override { return "over_ranks"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return [this, type = signature.output](Operands at) {
      std::memcpy(at.output<void>(), at.input<void>(0), type.bytes());
      ranks->combine(how, at.output<void>(), type.shape.size(), type.dtype);
    };
  }
  Traits traits() const override { return {.never_throws = true}; }

  std::shared_ptr<const Ranks> ranks;
  Combine how;
};

/// A scalar that only has to wait for its inputs.
struct Turn : Op {
  std::string name() const override { return "turn"; }
  Type infer(const Inputs& /*inputs*/) const override { return {{}, DType::f64}; }
  Kernel kernel(const Signature& /*signature*/) const override {
    return [](Operands at) { *at.output<double>() = 0; };
  }
  Traits traits() const override { return {.never_throws = true}; }
};

/// Throws on every rank unless a size is the same on all. They would otherwise wait for ever.
struct Agreement final : Turn {
  Agreement(std::shared_ptr<const Ranks> group, Index formula)
      : ranks(std::move(group)), size(formula) {}

  std::string name() const override { return "over_ranks"; }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    auto exact = std::make_shared<Agreement>(*this);
    exact->value = static_cast<double>(sizes.of(size));
    return exact;
  }
  Kernel kernel(const Signature& /*signature*/) const override {
    return [this](Operands at) {
      std::array bounds{value, -value};
      ranks->combine(Combine::max, bounds.data(), 2, DType::f64);
      if (bounds[0] != -bounds[1]) {
        fail("{} must be the same on all ranks here, but is from {} to {}; pad their feeds alike",
             Size(size), -bounds[1], bounds[0]);
      }
      *at.output<double>() = 0;
    };
  }
  Traits traits() const override { return {}; }

  std::shared_ptr<const Ranks> ranks;
  Index size;
  double value = 0;
};

/// A RewriteRule for a program or for the body of a loop.
class Distribution {
 public:
  explicit Distribution(const Computation& computation)
      : computation_(computation),
        ranks_(computation.graph.ranks()),
        early_(computation.graph.size()) {}

  Value operator()(const Value& old, const Inputs& inputs, Graph& target) {
    // Ops without inputs, such as the count of rows, go first. A backward pass then need not wait
    // for the sum of the loss.
    if (!std::exchange(has_started_, true)) {
      for (const Value& node : ancestors(computation_.graph, computation_.results())) {
        if (node.node().op && node.node().inputs.empty())
          early_[node.id()] = spread(node, {}, target);
      }
    }
    return early_[old.id()].empty() ? spread(old, inputs, target) : early_[old.id()];
  }

 private:
  Value spread(const Value& old, const Inputs& inputs, Graph& target) {
    if (pairs_rows(old.shape())) fail("{} pairs rows with rows, so it cannot be distributed", old);
    if (old.op_as<Loop>() != nullptr) return spread_loop(old, inputs, target);
    Value local = copy_node(old, inputs, target);
    if (!old.node().op) return local;
    return old.node().op->over_ranks(
        {inputs, local, ranks_->rank(), std::bind_front(&Distribution::combine, this)});
  }

  Value combine(Combine how, const Value& local) {
    for (const Index size : local.shape()) agree_on(size, local.graph());
    return latest_ = apply_op(Collective(ranks_, how), after_the_latest({local}));
  }

  [[nodiscard]] Inputs after_the_latest(Inputs inputs) const {
    if (!latest_.empty()) inputs.push_back(latest_);
    return inputs;
  }

  /// A body leaves that to the loop.
  void agree_on(Index size, Graph graph) {
    if (!is_symbolic(size) || !agreed_.insert(size).second || is_body_) return;
    latest_ = graph.apply(std::make_shared<Agreement>(ranks_, size), after_the_latest({}));
  }

  /// If the body has collectives, the loop takes its turn among the others.
  Value spread_loop(const Value& old, const Inputs& inputs, Graph& target) {
    const auto& loop = *old.op_as<Loop>();
    Distribution inner(loop.body);
    inner.is_body_ = true;
    Computation body = rewrite(loop.body, std::ref(inner));
    Course course = loop.course;
    course.is_collective = !inner.latest_.empty();
    if (counts_rows(course.steps) && (course.states > 0 || course.limit || course.is_collective))
      fail_at(old, "{} goes from each row to the next, so it cannot be distributed", old.label());
    if (!course.is_collective) return target.apply(loop.with_body(std::move(body)), inputs);

    agree_on(course.steps, target);
    for (const Index size : inner.agreed_) agree_on(size, target);
    const Inputs waiting = after_the_latest(inputs);
    if (waiting.size() > inputs.size())
      body.inputs.push_back(body.graph.input("turn", latest_.shape(), latest_.dtype()));
    body.outputs.push_back(apply_op(Turn(), {inner.latest_}));
    course.saved = 0;
    Value image = target.apply(std::make_shared<Loop>(course, std::move(body)), waiting);
    latest_ = apply_op(Turn(), {parts_of(image).back()});
    return image;
  }

  const Computation& computation_;
  std::shared_ptr<const Ranks> ranks_;
  std::vector<Value> early_;
  bool has_started_ = false;
  bool is_body_ = false;
  /// The collective that the next must wait for.
  Value latest_;
  std::set<Index> agreed_;
};

}  // namespace

Computation distribute(const Computation& computation) {
  return rewrite(computation, Distribution(computation));
}

}  // namespace weft::compiler
