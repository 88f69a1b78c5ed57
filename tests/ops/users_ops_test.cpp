// Users' ops with several outputs, with attributes of each type, and as updates.

#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

/// For each row: its direction, its length, and how many of its elements are negative.
struct Polar final : CustomOp<Polar, TupleOp> {
  std::string name() const override { return "polar"; }
  std::optional<Attributes> attributes() const override { return Attributes{}; }
  Split split(const Signature& /*signature*/) const override { return Split::rows({0}); }

  std::vector<Type> infer_outputs(const Inputs& in) const override {
    const Index rows = in[0].shape()[0];
    return {in[0].type(), {{rows, 1}, in[0].dtype()}, {{rows}, DType::i32}};
  }

  template <class T>
  void compute(Arguments<T> at) const {
    ++*calls;
    const View<const T> x = at.input(0);
    const Index width = x.shape[1];
    for (Index i = 0; i < x.shape[0]; ++i) {
      const auto row = x.elements.subspan(i * width, width);
      T squares = 0;
      for (const T element : row) squares += element * element;
      for (Index j = 0; j < width; ++j) at.output(0)[i * width + j] = row[j] / std::sqrt(squares);
      if (!forgets_lengths) at.output(1)[i] = std::sqrt(squares);
      at.template output<std::int32_t>(2)[i] = static_cast<std::int32_t>(
          std::ranges::count_if(row, [](T element) { return element < 0; }));
    }
  }

  std::vector<Value> gradients(const JointBackward& at) const override {
    const Value& direction = at.outputs[0];
    Value total = at.adjoints[1].empty() ? zeros_like(direction)
                                         : slope_of_length * at.adjoints[1] * direction;
    if (const Value& g = at.adjoints[0];
        !g.empty() && (at.adjoints[1].empty() || !drops_one_of_two))
      total = total + (g - direction * sum(g * direction, 1, true)) / at.outputs[1];
    return {total};
  }

  std::shared_ptr<std::atomic<int>> calls = std::make_shared<std::atomic<int>>();
  bool forgets_lengths = false;
  bool drops_one_of_two = false;
  double slope_of_length = 1;
};

TEST_CASE("an op with several outputs runs once for them all, whole or in tiles") {
  for (const Index rows : {0, 1, 7, 20'000}) {
    Graph g;
    const Value x = g.input("x", {batch, 3});
    const Polar op;
    const std::vector<Value> parts = apply_tuple_op(op, {2 * x});
    const Value length = sqrt(sum(square(2 * x), 1, true));
    const Program program = compile({x}, {parts[0] * parts[1] - 2 * x, parts[1] - length, parts[2],
                                          parts[2], cast(sum(x < 0, 1), DType::i32),
                                          grad(sum(parts[0] * x) + sum(parts[1]), x) -
                                              grad(sum(2 * x / length * x) + sum(length), x)});
    const std::vector<Tensor> feeds{random_tensor({rows, 3}, 1, DType::f32, 0.1, -1)};
    const std::vector<Tensor> results = program(feeds);
    Index tiles = 0;
    for (const compiler::Group& group : plan_of(program, rows).groups) {
      for (const compiler::Call& call : group.last_tile.calls)
        tiles += call.target->nodes[0].op_as<Polar>() != nullptr ? group.tiling.tiles : 0;
    }
    CHECK(op.calls->load() == tiles);
    CHECK((tiles > 1) == (rows == 20'000));
    for (const std::size_t i : {0, 1, 5})
      CHECK(gap(results[i].to_vector<double>(), Numbers(results[i].size(), 0)) < 1e-5);
    CHECK((identical(results[2], results[4]) && identical(results[3], results[4])));
    CHECK(std::ranges::equal(results, interpret(program, feeds), same_bits));
  }
}

TEST_CASE("the outputs of one op can be updates, constants and the subject of stop_at_nan") {
  Graph g;
  const Value w = g.state("w", Tensor::from({3.F, -4.F}, {1, 2}));
  const Value size = g.state("size", Tensor::zeros({1, 1}));
  const std::vector<Value> parts = apply_tuple_op(Polar(), {w});
  compile({}, {}, {{w, parts[0]}, {size, parts[1]}})();
  CHECK(gap(g.read(w).to_vector<double>(), {0.6, -0.8}) < 1e-7);
  CHECK(g.read(size).item() == 5);

  const Program folded =
      compile({}, {apply_tuple_op(Polar(), {g.constant(Tensor::from({6.F, 8.F}, {1, 2}))})[1]});
  CHECK(folded()[0].item() == 10);
  CHECK(to_string(*folded.plan(0)).find("polar") == std::string::npos);

  g.write(w, Tensor::zeros({1, 2}));
  check_error([&] { compile({}, {parts[0] + 1}, {}, {.stop_at_nan = true})(); },
              {"polar.0 made NaN from w"});
}

TEST_CASE("rows that the objective ignores stay out of a joint gradient") {
  Graph g;
  const Value x = g.parameter("x", Tensor::from({0.F, 0.F, 3.F, 4.F}, {2, 2}));
  const Value counts = g.constant(Tensor::from({0.F, 1.F}, {2, 1}));
  const Value loss = sum(where(counts, apply_tuple_op(Polar(), {x})[1], 0));
  CHECK(gap(numbers_of(grad(loss, x)), {0, 0, 0.6, 0.8}) < 1e-7);
}

TEST_CASE("the checkers test each output of an op, and its joint rule") {
  const auto check = [](const Polar& op) { return check_op(op, {random_tensor({6, 3}, 1)}); };
  check_ok(check(Polar()));
  Polar forgetful;
  forgetful.forgets_lengths = true;
  check_contains(to_string(check(forgetful)), {"polar", "does not write"});
  Polar mistaken;
  mistaken.slope_of_length = 2;
  check_contains(to_string(check(mistaken)), {"the gradient rule of polar"});
  Polar one_sided;
  one_sided.drops_one_of_two = true;
  check_contains(to_string(check(one_sided)), {"the gradient rule of polar"});
}

/// It says that its attributes tell all about it, and does nothing with them.
struct Described final : CustomOp<Described> {
  explicit Described(AttributeValue given) : setting(std::move(given)) {}

  std::string name() const override { return "described"; }
  std::optional<Attributes> attributes() const override { return Attributes{{"setting", setting}}; }
  bool attributes_are_complete() const override { return true; }
  Type infer(const Inputs& in) const override { return in[0].type(); }
  template <class T>
  void compute(Arguments<T> at) const {
    at.output()[0] = at.input(0)[0];
  }

  AttributeValue setting;
};

TEST_CASE("nodes are merged only if their attributes agree in type and in value") {
  const std::vector<AttributeValue> settings{1.0,
                                             1,
                                             true,
                                             "1",
                                             DType::f64,
                                             Shape{1},
                                             std::vector<Index>{1},
                                             std::vector<Index>{1, 0},
                                             Index{1} << 60,
                                             (Index{1} << 60) + 1};
  Graph g;
  const Value x = g.input("x", {});
  std::vector<Value> twice;
  for (const AttributeValue& setting : settings)
    twice.push_back(apply_op(Described(setting), {x}) + apply_op(Described(setting), {x}));
  const Program program = compile({x}, twice);
  const auto is_described = [](const compiler::BoundKernel& kernel) {
    return kernel.nodes[0].op_as<Described>() != nullptr;
  };
  CHECK(std::ranges::count_if(plan_of(program, 0).kernels, is_described) == std::ssize(settings));
}

TEST_CASE("a setting of any usual type can be an attribute") {
  enum Mode : std::uint8_t { fast, exact };
  const Attributes given{{"a", std::size_t{3}},
                         {"b", exact},
                         {"c", 0.5L},
                         {"d", 0.25F},
                         {"e", std::string_view("text")},
                         {"f", std::vector{1, 2}}};
  const Attributes held{{"a", Index{3}},
                        {"b", Index{1}},
                        {"c", 0.5},
                        {"d", 0.25},
                        {"e", std::string("text")},
                        {"f", std::vector<Index>{1, 2}}};
  CHECK((given == held));
}

TEST_CASE("the slope of an elementwise op is given inputs of one shape") {
  const auto half_square = elementwise_op(
      "half_square", [](auto a, auto b) { return (a - b) * (a - b) / 2; },
      [](const Value& a, const Value& b, const Value&) {
        const Value difference = sum(stack({a, -b}, 0), 0);
        return std::array{difference, -difference};
      });
  Graph g;
  const Value a = g.parameter("a", Tensor::full({}, 1));
  CHECK(numbers_of(grad(sum(half_square(a, vector_in(g, {2, 4, 8}))), a)) == Numbers{-11});
}

/// Multiplies by a factor, and takes over another such op that only it reads.
struct Scale final : CustomOp<Scale> {
  explicit Scale(double by) : factor(by) {}

  std::string name() const override { return fmt::format("scale by {}", factor); }
  Type infer(const Inputs& in) const override { return in[0].type(); }
  Value fuse(const Site& site) const override {
    const auto* earlier = site.inputs[0].op_as<Scale>();
    if (earlier == nullptr || !site.sole_reader[0]) return {};
    return apply_op(Scale(factor * earlier->factor), site.inputs[0].inputs());
  }
  template <class T>
  void compute(Arguments<T> at) const {
    at.output()[0] = static_cast<T>(factor) * at.input(0)[0];
  }

  double factor;
};

TEST_CASE("a user's op can fuse by a rule of its own") {
  const Value x = vector_in(Graph(), {1});
  const Program program = compile({}, {apply_op(Scale(2), {apply_op(Scale(3), {x})})});
  CHECK(program()[0].item() == 6);
  check_contains(to_string(*program.plan(0)), {"scale by 6"});
}

const auto no_slopes = [](const Value&, const Value&, const Value&, const Value&) {
  return std::array<Value, 3>();
};

TEST_CASE(
    "an elementwise op as an update is one call, in place, and reads a number where it lies") {
  Graph g;
  const Value w = g.parameter("w", {301, 203}, init::normal(1));
  const Value slope = g.input("slope", {301, 203});
  const auto step = elementwise_op(
      "step", [](auto a, auto b, auto rate) noexcept { return a - rate * b; }, no_slopes);
  const Program program = compile({slope}, {}, {{w, step(w, slope, g.constant(0.5))}});
  const Tensor before = g.read(w);
  program({before});
  CHECK(identical(g.read(w), compile({slope}, {0.5 * slope})({before})[0]));
  const compiler::Plan& plan = plan_of(program, 0);
  CHECK(plan.groups.at(0).last_tile.calls.size() == 1);
  CHECK((plan.arena_bytes == 0 && plan.commits.empty()));
}

TEST_CASE("an update that throws midway leaves every variable as it was") {
  const auto step = elementwise_op(
      "step",
      [](auto a, auto b, auto rate) {
        if (b > 100) throw std::runtime_error("too steep");
        return a - rate * b;
      },
      no_slopes);
  for (const Index rows : {3, 3001}) {
    Graph g;
    const Value w = g.parameter("w", {rows, 50}, init::normal(1));
    const Value other = g.parameter("other", {rows, 7}, init::normal(1));
    const Value count = g.state("count", Tensor::zeros({}));
    const Value slope = g.input("slope", {rows, 50});
    const Program program =
        compile({slope}, {},
                {{other, 2 * other}, {count, count + 1}, {w, step(w, slope, g.constant(0.5))}});
    CHECK(plan_of(program, 0).commits.empty());
    for (const int threads : {1, 3}) {
      Tensor slopes = random_tensor({rows, 50}, 1);
      with_threads(threads, [&] {
        program({slopes});
        const Tensors before = read_variables(g);
        slopes.elements<float>()[rows * 40] = 101;
        check_error([&] { program({slopes}); }, {"too steep", "step"});
        for (const auto& [name, tensor] : read_variables(g))
          CHECK(identical(tensor, before.at(name)));
      });
    }
    CHECK(g.read(count).item() == 2);
  }
}

}  // namespace
}  // namespace weft::test
