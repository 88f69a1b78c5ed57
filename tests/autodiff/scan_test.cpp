#include <weft/graph/compile/body_plan.hpp>

#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

Inputs times_item(const Inputs& h, const Inputs& x) { return {h[0] * x[0]}; }

TEST_CASE("a scan gives the last state and each one, in either direction") {
  Graph g(DType::f64);
  const Value x = vector_in(g, {1, 2, 3, 4});
  const auto horner = [](const Inputs& h, const Inputs& item) -> Inputs {
    return {10 * h[0] + item[0]};
  };
  CHECK(numbers_of(scan({g.constant(0)}, {x}, horner).each[0]) == Numbers{1, 12, 123, 1234});
  CHECK(numbers_of(scan({g.constant(0)}, {x}, horner, {.reverse = true}).each[0]) ==
        Numbers{4321, 432, 43, 4});
  const auto fibonacci = [](const Inputs& f, const Inputs&) -> Inputs {
    return {f[1], f[0] + f[1]};
  };
  CHECK(numbers_of(scan({g.constant(0, DType::i32), g.constant(1, DType::i32)}, {}, fibonacci,
                        {.steps = 10})
                       .last[0]) == Numbers{55});
}

TEST_CASE("a loop that ends early stops at the first state that meets its condition") {
  for (const bool checkpoint : {false, true}) {
    Graph g(DType::f64);
    const Value x = vector_in(g, {1, 2, 3, 4, NAN});
    const ScanOptions options{.checkpoint = checkpoint,
                              .until = [](const Inputs& h) { return h[0] > 5; }};
    const Scan run = scan({g.constant(1)}, {x}, times_item, options);
    CHECK(numbers_of(run.last[0]) == Numbers{6});
    CHECK(numbers_of(run.steps) == Numbers{3});
    CHECK(numbers_of(run.each[0]) == Numbers{1, 2, 6, 6, 6});
    CHECK(numbers_of(grad(run.last[0], x)) == Numbers{6, 3, 2, 0, 0});
    CHECK(numbers_of(scan({g.constant(7)}, {x}, times_item, options).steps) == Numbers{0});

    const Scan rows =
        scan({g.constant(Tensor::from(Numbers{3, 1, 9}, {3}))}, {x}, times_item, options);
    CHECK(numbers_of(rows.last[0]) == Numbers{6, 6, 9});
    CHECK(numbers_of(grad(sum(rows.last[0]), x)) == Numbers{12, 6, 2, 0, 0});
  }
}

TEST_CASE("a solver takes only the steps that it needs, and has their gradient") {
  Graph g(DType::f64);
  const Value a = g.input("a", {});
  const auto newton = [&](const Inputs& x, const Inputs&) -> Inputs {
    return {(x[0] + a / x[0]) / 2};
  };
  const Scan root = scan({a}, {}, newton, {.steps = 10'000'000, .until = [&](const Inputs& x) {
                                             return abs(square(x[0]) - a) < 1e-14;
                                           }});
  const Value slope = grad(root.last[0], a);
  const std::vector<Tensor> found =
      compile({a}, {root.last[0], slope, root.steps})({Tensor::full({}, 4, DType::f64)});
  CHECK(gap(Numbers{found[0].item(), found[1].item()}, {2, 0.25}) < 1e-12);
  CHECK(found[2].item() < 10);
}

TEST_CASE("a loop of no steps gives its first state, with slope 1") {
  for (const bool checkpoint : {false, true}) {
    Graph g;
    const Value x = g.input("x", {g.symbol("steps")});
    const Value start = g.parameter("start", Tensor::full({}, 3));
    const Scan run = scan({start}, {x}, times_item, {.checkpoint = checkpoint});
    const std::vector<Tensor> results =
        compile({x}, {run.last[0], grad(run.last[0], start), run.each[0], grad(run.last[0], x)})(
            {Tensor::zeros({0})});
    CHECK((results[0].item() == 3 && results[1].item() == 1));
    CHECK((results[2].shape() == Shape{0} && results[3].shape() == Shape{0}));
  }
}

TEST_CASE("masked steps whose padding is NaN change neither the state nor its gradient") {
  Graph g(DType::f64);
  const Value w = g.parameter("w", Tensor::full({}, 0.5, DType::f64));
  const auto step = [&](const Inputs& h, const Inputs& item) -> Inputs {
    return {where(item[1] < 2, w * (h[0] + item[0]), h[0])};
  };
  const Value h =
      scan({g.constant(1)},
           {vector_in(g, {1, 2, NAN, NAN}), g.constant(Tensor::from(Numbers{0, 1, 2, 3}, {4}))},
           step)
          .last[0];
  CHECK(numbers_of(h) == Numbers{1.5});
  CHECK(numbers_of(grad(h, w)) == Numbers{4});
}

TEST_CASE(
    "what a mask leaves out adds no gradient, on whichever side of a loop's edge the two lie") {
  Graph g(DType::f64);
  const Value w = g.parameter("w", Tensor::full({}, 1, DType::f64));
  const Value zero = g.constant(0);
  const auto numbers = [&](const Numbers& list) {
    return g.constant(Tensor::from(list, {list.size()}));
  };
  const auto slope = [&](const Inputs& state, const Value& x, const ScanBody& body) {
    return numbers_of(grad(scan(state, {x}, body).last[0], w));
  };
  const Value outside = log(w - 1);
  for (const bool is_inside : {false, true}) {
    CHECK(slope({zero}, numbers({0, 0}), [&](const Inputs& s, const Inputs& x) -> Inputs {
            return {s[0] + w + weigh(is_inside ? log(w - 1) : outside, x[0])};
          }) == Numbers{2});
  }
  CHECK(slope({zero}, sqrt(numbers({-1, 4}) * w), [](const Inputs& s, const Inputs& x) -> Inputs {
          return {s[0] + where(x[0] > 0, x[0], 0)};
        }) == Numbers{1});
  // The second state is masked by the next step, and its last value is not used.
  CHECK(slope({zero, zero}, numbers({-1, 4, -1}), [&](const Inputs& s, const Inputs& x) -> Inputs {
          return {s[0] + where(s[1] > 0, s[1], 0), w * sqrt(x[0])};
        }) == Numbers{2});
  const Value each =
      scan({zero}, {numbers({4, -1})}, [&](const Inputs& s, const Inputs& x) -> Inputs {
        return {s[0] + w * sqrt(x[0])};
      }).each[0];
  CHECK(numbers_of(grad(sum(keep(each, each > 0)), w)) == Numbers{2});
}

TEST_CASE("a custom gradient inside a loop or a vmap is applied to each step or row") {
  Graph g(DType::f64);
  const Value w = g.parameter("w", Tensor::full({}, 1, DType::f64));
  const Value x = vector_in(g, {1, 1, 1});
  const auto term = [&](const Inputs& item) {
    return item[0] * custom_gradient(
                         w, {w}, [](const Backward& at) { return clip(at.adjoint, -0.25, 0.25); });
  };
  const Scan run = scan({g.constant(0)}, {x}, [&](const Inputs& s, const Inputs& item) -> Inputs {
    return {s[0] + term(item)};
  });
  CHECK(numbers_of(grad(run.last[0], w)) == Numbers{0.75});
  CHECK(numbers_of(grad(sum(vmap(term, {x})), w)) == Numbers{0.75});
  const Value pair = g.parameter("pair", Tensor::full({2}, 1, DType::f64));
  const auto for_each = [&](const Inputs& own) {
    return vmap(
        [&](const Inputs& item) {
          return item[0] *
                 custom_gradient(own[0], own, [](const Backward& at) { return 2 * at.adjoint; });
        },
        {x});
  };
  CHECK(numbers_of(grad(sum(vmap(for_each, {pair})), pair)) == Numbers{6, 6});
}

TEST_CASE("a huge bound on the steps costs nothing, and what has not run holds no NaN") {
  Graph g;
  const auto walk = [&](const Inputs& s, const Inputs&) -> Inputs {
    return {s[0] * (1 + random_uniform(g, {}))};
  };
  const auto until = [](const Inputs& s) { return s[0] > 10; };
  Runner far =
      compile({}, scan({g.constant(1)}, {}, walk, {.steps = 2'000'000'000, .until = until}).last)
          .bind({});
  far.run();
  CHECK((far.outputs()[0].item() > 10 && far.bytes() < 10'000));

  const Value start = g.parameter("start", Tensor::full({}, 1));
  const Value last = scan({start}, {}, walk, {.steps = 50, .until = until}).last[0];
  const Program watched = compile({}, {grad(last, start)}, {}, {.stop_at_nan = true});
  for (const compiler::BoundKernel& kernel : plan_of(watched, 0).kernels) {
    if (kernel.body) CHECK(kernel.nodes[0].op_as<Loop>()->course.saved == 0);
  }
  CHECK(watched()[0].item() > 10);
}

TEST_CASE("rows and steps that the loss ignores may hold NaN") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 3, 2});
  const Value counts = g.input("counts", {batch, 3});
  const Dense before(g, 2, 4);
  const Dense cell(g, 4, 4);
  const Value start = broadcast_to(g.constant(0), {batch, 4});
  const Scan run = scan(
      {start}, {before(x)},
      [&](const Inputs& h, const Inputs& item) -> Inputs { return {tanh(cell(h[0]) + item[0])}; },
      {.axis = 1});
  Inputs gradients = grad(weighted_mean(sum(run.each[0], 2), counts), g.parameters());
  for (const Value& gradient :
       grad(weighted_mean(sum(run.last[0], 1), min(counts, 1)), g.parameters()))
    gradients.push_back(gradient);
  const auto step = [&](const Inputs& h, const Inputs& item) -> Inputs {
    return {tanh(cell(h[0] + before(item[0])))};
  };
  const Scan bounded = scan(
      {start}, {x}, step,
      {.axis = 1, .checkpoint = true, .until = [](const Inputs& h) { return sum(h[0], 1) > 100; }});
  gradients.push_back(grad(sum(where(min(counts, 1), sum(bounded.last[0], 1), 0)), cell.weight));
  const Program program = compile({x, counts}, gradients);
  const Tensor weights = Tensor::from(Numbers{1, 1, 1, 1, 1, 0}, {2, 3});
  Tensor rows = random_tensor({2, 3, 2}, 1, DType::f64);
  const std::vector<Tensor> clean = program({rows, weights});
  rows.elements<double>()[11] = NAN;
  CHECK(std::ranges::equal(program({rows, weights}), clean, same_bits));
}

TEST_CASE("random ops draw anew at each step and call, and the same again for a checkpoint") {
  const auto masks = [](bool checkpoint) {
    Graph g(DType::f64);
    const Value x = g.parameter("x", Tensor::full({11, 40}, 1, DType::f64));
    const auto add = [](const Inputs& total, const Inputs& item) -> Inputs {
      return {total[0] + dropout(item[0], 0.5)};
    };
    const Scan run =
        scan({broadcast_to(g.constant(0), {40})}, {x}, add, {.checkpoint = checkpoint});
    const Value slopes = grad(sum(run.last[0]), x);
    CHECK(numbers_of(run.last[0]) == Numbers(40, 11));
    const Program training =
        compile({}, {slopes, sum(slopes, 0) - run.last[0]}, {}, {.training = true});
    const std::vector<Tensor> first = training();
    CHECK(first[1].to_vector<double>() == Numbers(40, 0));
    CHECK(!identical(training()[0], first[0]));
    return first[0].to_vector<double>();
  };
  const Numbers kept = masks(false);
  CHECK(kept == masks(true));
  CHECK(!std::equal(kept.begin(), kept.begin() + 40, kept.begin() + 40));
  CHECK(std::abs(std::ranges::count(kept, 0) - 220) < 50);

  Graph g;
  const auto inner = [&](const Inputs&, const Inputs&) -> Inputs {
    return {random_uniform(g, {})};
  };
  const auto outer = [&](const Inputs&, const Inputs&) {
    return scan({g.constant(0)}, {}, inner, {.steps = 3}).each;
  };
  Numbers draws =
      numbers_of(scan({broadcast_to(g.constant(0), {3})}, {}, outer, {.steps = 4}).each[0]);
  std::ranges::sort(draws);
  CHECK(std::ranges::adjacent_find(draws) == draws.end());
}

TEST_CASE("a copy of a loop over other inputs has its own dropout") {
  Graph g;
  const Value x = g.parameter("x", Tensor::full({2, 64}, 1));
  const Value last = scan({sum(x, 0)}, {x}, [](const Inputs&, const Inputs& item) -> Inputs {
                       return {dropout(item[0], 0.5)};
                     }).last[0];
  const Value copy = substitute(last, {{x, g.parameter("y", Tensor::full({2, 64}, 1))}});
  const std::vector<Tensor> both = compile({}, {last, copy}, {}, {.training = true})();
  CHECK(!identical(both[0], both[1]));
}

TEST_CASE("with checkpoints, memory grows with the square root of the steps") {
  const auto bytes = [](Index steps, bool checkpoint) {
    Graph g;
    const Dense layer(g, 32, 32);
    const auto step = [&](const Inputs& h, const Inputs&) -> Inputs { return {tanh(layer(h[0]))}; };
    const Value h = scan({broadcast_to(g.constant(1), {16, 32})}, {}, step,
                         {.steps = steps, .checkpoint = checkpoint})
                        .last[0];
    const Program program = compile({}, {grad(sum(h), layer.weight)});
    return compiler::bytes_of_one_run(plan_of(program, 0));
  };
  CHECK(bytes(40'000, true) < 11 * bytes(400, true));
  CHECK(bytes(40'000, true) < bytes(40'000, false) / 30);
}

TEST_CASE(
    "neither the graph nor its program grows with the steps, and unused outputs take no memory") {
  const auto sizes = [](Index steps) {
    Graph g;
    const Value w = g.parameter("w", Tensor::full({}, 0.5));
    const Value h =
        scan({g.constant(1)}, {},
             [&](const Inputs& s, const Inputs&) -> Inputs { return {sin(w * s[0]) + 1}; },
             {.steps = steps})
            .last[0];
    CHECK(compile({}, {h}).bind({}).bytes() < 10'000);
    const Program program = compile({}, {h, grad(h, w)});
    return std::pair(g.size(), program.executable().graph.size());
  };
  CHECK(sizes(3) == sizes(1'000'000));
}

TEST_CASE("a gradient over a million steps keeps its precision") {
  Graph g;
  const Value w = g.parameter("w", Tensor::full({}, 0));
  const Value h =
      scan({g.constant(0)}, {},
           [&](const Inputs& s, const Inputs&) -> Inputs { return {s[0] + w * (s[0] + 0.1)}; },
           {.steps = 1'000'000})
          .last[0];
  CHECK(gap(numbers_of(grad(h, w)), {100'000}) < 1e-6);
}

TEST_CASE("a loop's faults are named") {
  Graph g;
  const Value x = g.input("x", {batch, 5, 3});
  const Value h = g.input("h", {batch, 3});
  const auto with = [&](const ScanBody& body, const ScanOptions& options = {.axis = 1}) {
    return scan({h}, {x}, body, options);
  };
  check_error(
      [&] { with([](const Inputs& s, const Inputs&) -> Inputs { return {sum(s[0], 1)}; }); },
      {"state 0", "f32 [batch, 3]", "f32 [batch]", "scan_test.cpp"});
  check_error(
      [&] {
        with([](const Inputs& s, const Inputs&) -> Inputs { return {cast(s[0], DType::f64)}; });
      },
      {"f32 [batch, 3]", "f64 [batch, 3]"});
  check_error([&] { with([](const Inputs& s, const Inputs&) -> Inputs { return {s[0], s[0]}; }); },
              {"1 Values", "returns 2"});
  check_error([&] { with(times_item, {.axis = 1, .steps = 4}); }, {"the size 5", ".steps is 4"});
  check_error([&] { scan({h}, {x, h}, times_item, {.axis = 1}); },
              {"h [batch, 3] has the size 3", "x [batch, 5, 3] has 5"});
  check_error([&] { scan({h}, {}, times_item); }, {".steps"});
  check_error(
      [&] { with(times_item, {.axis = 1, .until = [](const Inputs& s) { return sum(s[0], 0); }}); },
      {".until", "leading axes"});
  Value leaked;
  with([&](const Inputs& s, const Inputs&) -> Inputs { return {leaked = tanh(s[0])}; });
  check_error([&] { return leaked + 1; }, {"only inside", "return it"});
  with([&](const Inputs& s, const Inputs&) -> Inputs { return {s[0] * (leaked = exp(h))}; });
  check_error([&] { return grad(sum(h), leaked); }, {"only inside"});

  const Value indices = g.constant(Tensor::from(std::vector<std::int32_t>{0, 0, 1, 9}, {4}));
  const auto look_up = [](const Inputs& table, const Inputs& i) -> Inputs {
    return {table[0] + gather(table[0], i[0] + cast(0 * sum(table[0]), DType::i32))};
  };
  check_error([&] { numbers_of(scan({vector_in(g, {1, 2})}, {indices}, look_up).last[0]); },
              {"index 9", "in step 3"});
  const auto falls = [](const Inputs& s, const Inputs&) -> Inputs { return {log(s[0])}; };
  check_error(
      [&] {
        compile({}, scan({g.constant(2)}, {}, falls, {.steps = 5}).last, {},
                {.stop_at_nan = true})();
      },
      {"log made NaN", "in step 2"});
}

TEST_CASE("the checkers enter loops") {
  Graph g;
  const Value x = g.input("x", {batch, g.symbol("steps"), 2});
  const Feeds feeds{{x, random_tensor({3, 4, 2}, 1)}};
  const Dense layer(g, 2, 2);
  const auto loss_with = [&](const std::function<Value(const Value&)>& activate,
                             bool checkpoint = false) {
    const auto step = [&](const Inputs& h, const Inputs& item) -> Inputs {
      return {activate(layer(h[0]) + item[0])};
    };
    return sum(
        square(scan({mean(x, 1)}, {x}, step, {.axis = 1, .checkpoint = checkpoint}).each[0]));
  };
  for (const bool checkpoint : {false, true}) {
    const auto truncated = [](const Value& z) {
      return dropout(tanh(z), 0.2) + sin(stop_gradient(z));
    };
    check_ok(check_gradient(loss_with(truncated, checkpoint), {layer.weight, x}, feeds));
    const auto wrong = elementwise_op(
        "cube", [](auto z) { return z * z * z; },
        [](const Value& z, const Value&) { return 2 * z * z; });
    check_contains(to_string(check_gradient(
                       loss_with([&](const Value& z) { return tanh(wrong(z)); }, checkpoint),
                       {layer.weight}, feeds)),
                   {"gradient rule of cube"});
  }
  check_ok(check_op([](const Inputs& in) { return scan({in[0]}, {in[1]}, times_item).each[0]; },
                    {random_tensor({3}, 1), random_tensor({4, 3}, 2)}));
}

TEST_CASE("plans, profiles and pictures show the bodies of loops") {
  Graph g;
  const Value x = g.input("x", {batch, 9, 64});
  const Dense layer(g, 64, 64);
  const Value h = scan({mean(x, 1)}, {x},
                       [&](const Inputs& s, const Inputs& item) -> Inputs {
                         return {tanh(layer(s[0]) + item[0])};
                       },
                       {.axis = 1})
                      .last[0];
  const Program program = compile({x}, {h});
  check_contains(to_string(*program.plan(64)), {"9 steps for each tile of 32 rows", "tanh("});
  check_contains(to_string(profile(program, {random_tensor({64, 9, 64}, 1)}, 1)),
                 {"in a loop: matmul"});
  check_contains(to_dot({h}), {"each of 9 steps", "tanh"});
  check_contains(to_dot(*program.plan(64)), {"each of 9 steps", "tanh"});
}

TEST_CASE("a loop allocates nothing once it has run, whether its rows meet or not") {
  for (const bool meet : {false, true}) {
    Graph g;
    const Dense layer(g, 96, 96);
    const auto step = [&](const Inputs& h, const Inputs&) -> Inputs {
      return {tanh(layer(meet ? deviations(h[0], 0) : h[0]))};
    };
    const Value h = scan({g.constant(random_tensor({128, 96}, 1))}, {}, step, {.steps = 4}).last[0];
    Runner runner = compile({}, {grad(sum(h), layer.weight)}).bind({});
    with_threads(1, [&] {
      runner.run();
      const Index before = allocations();
      runner.run();
      CHECK(allocations() == before);
    });
  }
}

}  // namespace
}  // namespace weft::test
