#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

Value miscubed(const Value& x) {
  return elementwise_op(
      "miscubed", [](auto a) { return a * a * a; },
      [](const Value& a, const Value&) { return 3.01 * square(a); })(x);
}

TEST_CASE("check_gradient passes an f32 network to second order, and changes nothing") {
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value loss = mean(cross_entropy(dense(dropout(tanh(dense(x, 5)), 0.3), 2), y));
  const Tensors before = read_variables(g);
  const Report report =
      check_gradient(loss, g.parameters(),
                     {{x, random_tensor({6, 3}, 1)}, {y, random_labels(6, 2, 2)}}, {.order = 2});
  check_ok(report);
  CHECK(report.findings.size() == 8);
  for (const auto& [name, tensor] : read_variables(g)) CHECK(identical(tensor, before.at(name)));
  check_error([&] { check_gradient(loss, g.parameters(), {{x, random_tensor({6, 3}, 1)}}); },
              {"input y", "not fed"});
}

TEST_CASE("check_gradient names the faulty op, the worst entry and both values") {
  const Value x = vector_in(Graph(), {0.5, 2, 1});
  const Report report = check_gradient(sum(2 * miscubed(-x) + sin(x) - sin(x)), {x});
  REQUIRE(!report.ok());
  const Finding& finding = report.findings[0];
  CHECK(finding.op == "miscubed");
  CHECK(finding.entry == 1);
  CHECK(gap({finding.claimed, finding.expected}, {-24.08, -24}) < 1e-8);
  check_contains(to_string(report), {"WRONG", "entry [1]", "-24.08", "miscubed"});
}

TEST_CASE("a million weights are checked by projections, which find one wrong entry") {
  Graph g;
  const Value w = g.parameter("w", {1000, 1000}, init::glorot());
  const Value loss = sum(square(relu(matmul(g.constant(random_tensor({4, 1000}, 1)), w))));
  const Report good = check_gradient(loss, {w});
  check_ok(good);
  check_contains(to_string(good), {"random directions"});

  Tensor slip = Tensor::zeros({1000, 1000});
  slip.elements<float>()[123'456] = 0.5;
  const Report bad = check_derivation(loss, w, grad(loss, w) + g.constant(slip));
  CHECK(!bad.ok());
  CHECK(bad.findings[0].entry == 123'456);
}

TEST_CASE("a kink is told from a mistake") {
  const Value x = vector_in(Graph(), {0, 1, 1});
  CHECK(check_gradient(sum(relu(x)), {x}).findings[0].verdict == Verdict::kink);
  CHECK(check_gradient(sum(gather(square(x), argmax(x))), {x}).findings[0].verdict ==
        Verdict::kink);
  CHECK(!check_gradient(sum(relu(x) + miscubed(x)), {x}).ok());
  CHECK(!check_gradient(sum(sqrt(square(x))), {x}).ok());
  // Smooth, but autodiff's convention for each half gives 0 instead of 1.
  CHECK(!check_gradient(sum(relu(x) - relu(-x)), {x}).ok());
}

TEST_CASE("a wrong gradient is found at any scale") {
  for (const double scale : {1e-9, 1e9}) {
    const Value x = vector_in(Graph(), {0.5, 2});
    check_ok(check_gradient(scale * sum(exp(x)), {x}));
    CHECK(!check_gradient(scale * sum(miscubed(x)), {x}).ok());
  }
}

TEST_CASE("the results of stop_gradient are held fixed") {
  const Value x = vector_in(Graph(), {0.5, 2});
  check_ok(check_gradient(sum(stop_gradient(softmax(x)) * square(x)), {x}));
}

TEST_CASE("check_derivation says in words what is off") {
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const Value w = g.parameter("w", {3, 3}, init::normal(1));
  const Value v = g.parameter("v", {3, 2}, init::normal(1));
  const Value o = matmul(x, w);
  const Value loss = 0.5 * sum(square(o - 1)) / row_count(x) + sum(square(v));
  const Value right = matmul(transpose(x), o - 1) / row_count(x);
  const Feeds feeds{{x, random_tensor({7, 3}, 1)}};
  const auto words = [&](const Value& claimed) {
    return to_string(check_derivation(loss, w, claimed, feeds));
  };
  check_ok(check_derivation(loss, w, right, feeds));
  check_contains(words(-right), {"WRONG", "wrong sign"});
  check_contains(words(2 * right), {"WRONG", "constant factor of 2"});
  check_contains(words(-7 * right), {"wrong sign", "number of rows"});
  check_contains(words(transpose(right)), {"WRONG", "transposed"});
  check_contains(words(right + 0.1), {"WRONG", "% off"});
  check_contains(to_string(check_derivation(loss, v, 2 * transpose(v), feeds)),
                 {"WRONG", "transposed"});

  const auto in_plain_code = [&](double factor) {
    return [&v, factor](const Lookup& at) {
      Numbers gradient = at(v);
      for (double& element : gradient) element *= factor;
      return gradient;
    };
  };
  check_ok(check_derivation(loss, v, in_plain_code(2), feeds));
  check_contains(to_string(check_derivation(loss, v, in_plain_code(1), feeds)),
                 {"constant factor of 0.5"});
}

TEST_CASE("a slip is named only if it holds at a second point") {
  const Value w = Graph().parameter("w", {}, init::constant(0.7));
  const std::string missing_term = to_string(check_derivation(w * w + sin(w), w, 2 * w));
  check_contains(missing_term, {"WRONG", "% off"});
  CHECK(missing_term.find("factor") == std::string::npos);
  check_contains(to_string(check_derivation(w * w, w, w)), {"WRONG", "constant factor of 0.5"});
  check_contains(to_string(check_derivation(sqrt(0.71 - w), w, 1 / sqrt(0.71 - w))),
                 {"wrong sign", "factor of 2"});
}

TEST_CASE("a formula that holds only at zero is wrong") {
  Graph g;
  const Value w = vector_in(g, {0, 0});
  check_contains(to_string(check_derivation(sum(square(w)), w, -7 * w)),
                 {"WRONG", "holds at zero"});
  check_contains(to_string(check_gradient(sum(miscubed(w)), {w})), {"WRONG", "holds at zero"});
  check_ok(check_derivation(sum(tanh(w)), w, 1 - square(tanh(w))));
  check_ok(check_derivation(sum(tanh(w)), w, g.constant(Tensor::full({2}, 1))));
}

TEST_CASE("check_gradient tells when the gradient in f32 is far off") {
  const auto report = [](DType dtype, double at, Value (*f)(const Value&)) {
    const Value x = vector_in(Graph(dtype), {at, 1});
    return check_gradient(sum(f(x)), {x});
  };
  const auto cancels = [](const Value& x) { return square((x + 1e8) - 1e8); };
  const auto overflows = [](const Value& x) { return x * exp(x) / exp(x); };
  check_contains(to_string(report(DType::f32, 3, cancels)),
                 {"WRONG the gradient by x in f32", "entry [0] is 0", "in double"});
  check_contains(to_string(report(DType::f32, 100, overflows)), {"WRONG", "in f32", "nan"});
  check_ok(report(DType::f64, 100, overflows));
  check_contains(to_string(check_op(
                     [&](const Inputs& in) {
                       return custom_gradient(square(in[0]), in, [](const Backward& at) {
                         return at.adjoint * (2 * ((at.inputs[0] + 1e7) - 1e7));
                       });
                     },
                     {random_tensor({4}, 1)}, {.order = 1})),
                 {"WRONG", "in f32"});
}

TEST_CASE("a gradient that is only rounding, at a minimum or by symmetry, is no fault of f32") {
  for (std::uint64_t seed = 1; seed < 40; seed += 2) {
    for (const double spread : {1e-3, 1.0, 1e4}) {
      CAPTURE(seed);
      CAPTURE(spread);
      Graph g;
      const Value x = g.constant(random_tensor({50, 3}, seed));
      const Value y = spread * g.constant(random_tensor({50, 1}, seed + 1));
      const Value shift = g.parameter("shift", {}, init::constant(0.3));
      const Value loss = mean(square(dense(x, 1) - y)) + spread * mean(square(softmax(x + shift)));
      REQUIRE(Lbfgs({}, loss).fit({}).stop != Stop::limit);
      CHECK(to_string(check_gradient(loss, g.parameters())).find("in f32") == std::string::npos);
    }
  }
}

/// x times a factor that it forgets to list.
struct Forgetful final : CustomOp<Forgetful> {
  explicit Forgetful(double by) : factor(by) {}

  std::string name() const override { return "forgetful"; }
  std::optional<Attributes> attributes() const override { return Attributes{}; }
  Type infer(const Inputs& in) const override { return in[0].type(); }
  template <class T>
  void compute(Arguments<T> at) const {
    for (Index i = 0; i < at.output().size(); ++i) at.output()[i] = T(factor) * at.input(0)[i];
  }

  double factor;
};

TEST_CASE("users' ops are merged only if they are one object") {
  const Value x = vector_in(Graph(), {1});
  CHECK(numbers_of(apply_op(Forgetful(2), {x}) + apply_op(Forgetful(3), {x})) == Numbers{5});
  const auto op = std::make_shared<const Forgetful>(2);
  CHECK(plan_of(compile({}, {apply_op(op, {x}) + apply_op(op, {x})}), 0).kernels.size() == 2);
}

TEST_CASE("an update is checked against its objective") {
  const Value w = vector_in(Graph(), {1, 2});
  const Value loss = sum(square(w));
  check_ok(check_descent(loss, {{w, 0.9 * w}}));
  check_ok(check_ascent(loss, {{w, 1.1 * w}}));
  check_contains(to_string(check_descent(loss, {{w, 1.1 * w}})), {"WRONG", "uphill"});
  check_contains(to_string(check_descent(loss, {{w, -2 * w}})), {"WRONG", "too long"});
  CHECK(numbers_of(w) == Numbers{1, 2});
}

enum class Flaw : std::uint8_t {
  none,
  skips,
  overruns,
  wrong_split,
  not_elementwise,
  wrong_slope,
  wrong_curvature,
  no_rule,
  fixed_rows,
  single_type
};

/// x^2, with a choice of mistakes.
struct Squarer final : CustomOp<Squarer> {
  explicit Squarer(Flaw mistake) : flaw(mistake) {}

  std::string name() const override { return "squarer"; }
  Type infer(const Inputs& in) const override {
    if (flaw == Flaw::single_type) return {in[0].shape(), DType::f32};
    return flaw == Flaw::fixed_rows ? Type{{4, 3}, in[0].dtype()} : in[0].type();
  }
  template <class T>
  void compute(Arguments<T> at) const {
    const View<const T> x = at.input(0);
    T* y = at.output().elements.data();
    const bool mixes = flaw == Flaw::wrong_split || flaw == Flaw::not_elementwise;
    for (Index i = flaw == Flaw::skips ? 1 : 0; i < x.size(); ++i) y[i] = x[i] * x[mixes ? 0 : i];
    if (flaw == Flaw::overruns) y[x.size()] = 0;
  }
  Value gradient(const Backward& at) const override {
    if (flaw == Flaw::no_rule) return Op::gradient(at);
    const Value& x = at.inputs[0];
    if (flaw == Flaw::wrong_curvature)
      return at.adjoint * custom_gradient(2 * x, {x}, [](const Backward& b) { return b.adjoint; });
    return at.adjoint * x * (flaw == Flaw::wrong_slope ? 1 : 2);
  }
  Traits traits() const override { return {.elementwise = flaw == Flaw::not_elementwise}; }
  Split split(const Signature& /*signature*/) const override { return Split::rows({0}); }

  Flaw flaw;
};

TEST_CASE("check_op finds each kind of mistake") {
  const auto verdict = [](Flaw flaw) {
    return to_string(check_op(Squarer(flaw), {random_tensor({4, 3}, 1)}));
  };
  CHECK(verdict(Flaw::none).find("WRONG") == std::string::npos);
  check_contains(verdict(Flaw::skips), {"WRONG", "does not write entry [0, 0]"});
  check_contains(verdict(Flaw::overruns), {"WRONG", "writes outside"});
  check_contains(verdict(Flaw::wrong_split), {"WRONG", "split by rows"});
  check_contains(verdict(Flaw::not_elementwise), {"WRONG", "elementwise"});
  check_contains(verdict(Flaw::wrong_slope), {"WRONG the gradient", "rule of squarer"});
  check_contains(verdict(Flaw::wrong_curvature),
                 {"ok    the gradient", "WRONG the second derivative"});
  check_contains(verdict(Flaw::no_rule), {"WRONG", "no gradient rule"});
  check_contains(verdict(Flaw::fixed_rows), {"WRONG the shape rule", "[batch, 3]"});
  check_contains(verdict(Flaw::single_type), {"WRONG", "f64"});
}

TEST_CASE("users' ops broadcast, and are tiled with their neighbours") {
  const auto hypot = elementwise_op(
      "hypot", [](auto a, auto b) { return std::hypot(a, b); },
      [](const Value& a, const Value& b, const Value& h) { return std::array{a / h, b / h}; });
  check_ok(check_op([&](const Inputs& in) { return hypot(in[0], in[1]); },
                    {random_tensor({5, 3}, 1), random_tensor({3}, 2)}));

  Graph g;
  const Value x = g.input("x", {batch, 64});
  const Program program =
      compile({x}, {dense(apply_op(Squarer(Flaw::none), {hypot(dense(x, 64), x)}), 4)});
  const compiler::Plan& plan = plan_of(program, 4096);
  CHECK(plan.groups.size() == 1);
  CHECK(plan.stages[0].shared);
  const Tensor feed = random_tensor({4096, 64}, 3);
  CHECK(gap(program({feed})[0], interpret(program, {feed})[0]) < 1e-5);
}

}  // namespace
}  // namespace weft::test
