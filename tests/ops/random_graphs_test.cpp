// Random graphs of all the op cases. WEFT_RANDOM_GRAPHS=FIRST,COUNT runs other seeds.

#include <weft/ops/variants.hpp>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cases.hpp"

namespace weft::test {
namespace {

/// The compiler cuts only what is worth cutting. A costly graph gets it to cut a few rows, into
/// tiles of every awkward size, by claiming that they are slow.
enum class Size : std::uint8_t { small, costly, large };

/// A copy that claims to take 100 microseconds.
struct SlowCopy final : CustomOp<SlowCopy> {
  std::string name() const override { return "slow_copy"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Traits traits() const override { return {.elementwise = true, .never_throws = true}; }
  double cost(const Signature& /*signature*/) const override { return 100'000; }
  Value gradient(const Backward& at) const override { return apply_op(SlowCopy(), {at.adjoint}); }

  template <class T>
  void compute(Arguments<T> at) const {
    const View<const T> from = at.input(0);
    std::memmove(at.output().elements.data(), from.elements.data(), from.elements.size_bytes());
  }
};

/// What one graph has put to the test.
struct Reached {
  bool tiles = false;
  bool threads = false;
  bool differences = false;
};

class RandomGraph {
 public:
  explicit RandomGraph(std::uint64_t seed) : random_(seed), graph_(DType::f64, seed) {
    size_ = std::array{Size::small, Size::costly, Size::costly, Size::large}.at(random_.below(4));
    columns_ = 1 + random_.below(size_ == Size::small ? 4 : 24);
    rows_ = size_ == Size::small    ? random_.below(6)
            : size_ == Size::costly ? 2 + random_.below(300)
                                    : (30'000 + random_.below(60'000)) / columns_;
    x_ = graph_.input("x", {batch, columns_});
    labels_ = graph_.input("labels", {batch}, DType::i32);
    for (const char* name : {"a", "b"}) {
      pool_.push_back(graph_.parameter(name, {columns_}, init::normal(1)));
      pool_.push_back(
          graph_.parameter(std::string(name) + "2", {columns_, columns_ + 2}, init::normal(1)));
    }
    pool_.push_back(x_);
    for (Index count = 1 + random_.below(6); count > 0; --count) grow();
    feeds_ = {random_tensor({rows_, columns_}, seed, DType::f64),
              random_labels(rows_, columns_, seed)};
  }

  Reached check() {
    const Value loss = sum(cast_like(pool_.back(), x_)) + sum(square(like({batch, columns_})));
    const std::vector<Value> variables = graph_.parameters();
    const Program program = compile({x_, labels_}, {loss, pool_.back(), any(), grad(loss, x_)},
                                    updates(loss, variables));
    const std::vector<Tensor> compiled = outcome([&] { return program(feeds_); });
    const std::vector<Tensor> interpreted = outcome([&] { return interpret(program, feeds_); });
    CHECK(std::ranges::equal(compiled, interpreted, same_bits));
    if (rows_ == 0) return {};
    REQUIRE(!compiled.empty());
    if (size_ == Size::small) {
      const Value by = random_.below(2) == 0 ? x_ : variables[random_.below(4)];
      check_ok(check_gradient(loss, {by}, {{x_, feeds_[0]}, {labels_, feeds_[1]}},
                              {.tolerance = 1e-5, .max_entries = 0, .projections = 1}));
      return {.differences = true};
    }
    for (const int threads : {1, 3}) {
      with_threads(threads, [&] {
        CHECK(std::ranges::equal(outcome([&] { return program(feeds_); }), compiled, identical));
      });
    }
    const compiler::Plan& plan = plan_of(program, rows_);
    const auto is_tiled = [](const compiler::Group& group) { return group.tiling.tiles > 1; };
    return {.tiles = std::ranges::any_of(plan.groups, is_tiled),
            .threads = std::ranges::any_of(plan.stages, &compiler::Stage::shared)};
  }

 private:
  /// The outputs and the variables after a run, which is then undone; nothing if it throws.
  std::vector<Tensor> outcome(const std::function<std::vector<Tensor>()>& run) {
    const Tensors before = read_variables(graph_);
    std::vector<Tensor> results;
    try {
      results = run();
    } catch (const Error&) {
      for (const auto& [name, tensor] : read_variables(graph_))
        CHECK(identical(tensor, before.at(name)));
      return {};
    }
    for (const auto& [name, tensor] : read_variables(graph_)) results.push_back(tensor);
    write_variables(graph_, before);
    return results;
  }

  /// Steps, swaps, copies and aliases of variables.
  Updates updates(const Value& loss, const std::vector<Value>& variables) {
    Updates list;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      const Value& w = variables[i];
      const Value& twin = variables[(i + 2) % 4];
      const std::array choices{w - 0.1 * grad(loss, w), twin,           w * twin,
                               like(w.shape()),         w - mean(w, 0), w};
      if (const std::size_t choice = random_.below(8); choice < choices.size())
        list.push_back({w, choices.at(choice)});
    }
    return list;
  }

  Value any() { return pool_[random_.below(std::ssize(pool_))]; }

  /// Some earlier node, averaged or stretched to a shape.
  Value like(const Shape& shape) {
    Value value = cast_like(random_.below(2) == 0 ? pool_.back() : any(), x_);
    if (size_ == Size::costly) value = apply_op(SlowCopy(), {value});
    if (value.shape() == shape) return value;
    if (shape.batch_first() && value.shape().batch_first())
      value = mean(reshape(value, {batch, -1}), 1, true);
    if (!broadcasts_to(value.shape(), shape))
      value = sum(value) / (1 + element_count(graph_, value.shape(), DType::f64));
    const auto fresh = [&] {
      return graph_.constant(random_tensor(shape.with_batch(1), random_.bits(), DType::f64));
    };
    return broadcast_to(value + fresh(), shape);
  }

  /// An op with jumps sees only leaves, so that rounding cannot put two runs on different sides.
  Value sample(Sample kind, bool has_jumps) {
    const Index m = columns_;
    switch (kind) {
      case Sample::matrix: return has_jumps ? x_ : 2 * tanh(like({batch, m}));
      case Sample::positive: return has_jumps ? abs(x_) + 0.5 : 1.25 + 0.75 * sin(like({batch, m}));
      case Sample::near_one: return 1 + 0.001 * sin(like({batch, m}));
      case Sample::row: return has_jumps ? pool_[0] : 1.25 + 0.75 * cos(like({m}));
      case Sample::column:
        return has_jumps ? 0.3 * slice(x_, 1, 0, 1) : -0.5 - sigmoid(like({batch, 1}));
      case Sample::weights: return sin(like({m, m + 2}));
      case Sample::prototypes: return transpose(sin(like({m, m + 2})));
      case Sample::definite:
        return 2 * identity_matrix(graph_, m, DType::f64) + sigmoid(like({m, m})) / m;
      default: return labels_;
    }
  }

  void grow() {
    if (random_.below(12) == 0) {
      const auto mine = elementwise_op(
          "mine", [](auto a, auto b) { return a * b + a; },
          [](const Value& a, const Value& b, const Value&) { return std::array{b + 1, a}; });
      pool_.push_back(mine(sample(Sample::matrix, false), sample(Sample::row, false)));
      return;
    }
    const OpCase& op = op_cases()[random_.below(std::ssize(op_cases()))];
    const std::array jumping{"sign",    "floor", "cast", "where", "less",
                             "greater", "arg",   "max",  "min"};
    const bool has_jumps =
        std::ranges::any_of(jumping, [&](const char* start) { return op.name.starts_with(start); });
    Inputs inputs;
    for (const Sample kind : op.samples) inputs.push_back(sample(kind, has_jumps));
    pool_.push_back(op.apply(inputs));
  }

  Random random_;
  Graph graph_;
  Size size_ = Size::small;
  Index rows_ = 0;
  Index columns_ = 0;
  Value x_;
  Value labels_;
  std::vector<Value> pool_;
  std::vector<Tensor> feeds_;
};

TEST_CASE(
    "random graphs: compiled equals interpreted, gradients equal differences, threads change "
    "nothing") {
  const char* given = std::getenv("WEFT_RANDOM_GRAPHS");
  const std::vector<Index> range =
      whole_numbers(0, 1'000'000'000).parse(given != nullptr ? given : "0,2000").value();
  std::vector<Reached> reached;
  for (Index seed = range.at(0); seed < range[0] + range.at(1); ++seed) {
    INFO(seed);
    reached.push_back(RandomGraph(seed).check());
  }
  // A few seeds, as when one that failed is run again, say nothing of shares.
  if (reached.size() < 200) return;
  const auto share = [&](bool Reached::* what) {
    return static_cast<double>(std::ranges::count(reached, true, what)) /
           static_cast<double>(reached.size());
  };
  CHECK(share(&Reached::tiles) > 0.6);
  CHECK(share(&Reached::threads) > 0.5);
  CHECK(share(&Reached::differences) > 0.15);
}

}  // namespace
}  // namespace weft::test
