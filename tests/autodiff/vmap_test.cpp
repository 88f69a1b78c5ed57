#include <weft/graph/loop.hpp>

#include <algorithm>

#include "ops/cases.hpp"

namespace weft::test {
namespace {

bool has_a_loop(const Value& result) {
  return std::ranges::any_of(ancestors(result.graph(), {result}),
                             [](const Value& node) { return node.op_as<LoopOp>() != nullptr; });
}

/// `mapped` has a bit for each input that differs between the two rows.
void check_rule(const OpCase& op, unsigned mapped) {
  INFO(op.name, " with the inputs ", mapped);
  Graph g(DType::f64);
  std::array<Inputs, 2> rows;
  Inputs stacked;
  for (const Tensor& sample : draw_all(op, 5, 3, DType::f64)) {
    const Value first = rows[0].emplace_back(g.constant(sample));
    const bool differs = (mapped >> rows[1].size() & 1U) != 0;
    rows[1].push_back(!differs ? first : is_float(first.dtype()) ? first * 1.01 : 2 - first);
    if (differs) stacked.push_back(stack({first, rows[1].back()}));
  }
  const auto with_gradients = [&](const Inputs& inputs) {
    Inputs results{op.apply(inputs)};
    for (const Value& input : inputs) {
      if (is_float(input.dtype()) && is_float(results[0].dtype()))
        results.push_back(grad(sum(sin(results[0])), input));
    }
    return results;
  };
  const Inputs all = vmap(
      [&](const Inputs& row) {
        Inputs inputs = rows[0];
        for (std::size_t i = 0, next = 0; i < inputs.size(); ++i) {
          if ((mapped >> i & 1U) != 0) inputs[i] = row[next++];
        }
        return with_gradients(inputs);
      },
      stacked);
  const std::array each{with_gradients(rows[0]), with_gradients(rows[1])};
  Inputs expected;
  for (std::size_t i = 0; i < all.size(); ++i) expected.push_back(stack({each[0][i], each[1][i]}));
  const std::vector<Tensor> actual = compile({}, all)();
  for (std::size_t i = 0; const Tensor& wanted : compile({}, expected)())
    CHECK(gap(actual[i++], wanted) < 1e-12);
  if (op.name.find("distance") == std::string::npos) CHECK(std::ranges::none_of(all, has_a_loop));
}

TEST_CASE("every op and its gradient has a rule for vmap, whichever inputs are mapped") {
  for (const OpCase& op : op_cases()) {
    for (unsigned mapped = 1; mapped < 1U << op.samples.size(); ++mapped) check_rule(op, mapped);
  }
}

TEST_CASE("vmap gives each row its own gradient") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 3});
  const Value y = g.input("y", {batch}, DType::i32);
  const Dense layer(g, 3, 4);
  const Value slopes = vmap(
      [&](const Inputs& row) { return grad(cross_entropy(layer(row[0]), row[1]), layer.weight); },
      {x, y});
  CHECK(slopes.shape() == Shape{batch, 3, 4});
  const Value expected = expand_dims(x, 2) * expand_dims(softmax(layer(x)) - one_hot(y, 4), 1);
  const Program program = compile({x, y}, {slopes, expected});
  for (const Index rows : {0, 1, 700}) {
    const std::vector<Tensor> both =
        program({random_tensor({rows, 3}, 1, DType::f64), random_labels(rows, 4, 2)});
    CHECK(gap(both[0], both[1]) < 1e-14);
  }
}

TEST_CASE(
    "under vmap, dropout has a mask for each row, and a result that ignores the row is repeated") {
  Graph g;
  const Value x = g.constant(Tensor::full({2, 64}, 1));
  const Value w = g.parameter("w", Tensor::full({64}, 1));
  const Value dropped = vmap([&](const Inputs&) { return dropout(w, 0.5); }, {x});
  const Numbers kept = compile({}, {dropped}, {}, {.training = true})()[0].to_vector<double>();
  CHECK(!std::equal(kept.begin(), kept.begin() + 64, kept.begin() + 64));
  const Value repeated = vmap([&](const Inputs&) { return 3 * w; }, {x});
  CHECK(repeated.shape() == Shape{2, 64});
  CHECK(numbers_of(grad(sum(repeated), w)) == Numbers(64, 6));
}

TEST_CASE("rows of a vmap may end their loops at different steps") {
  Graph g(DType::f64);
  const Value starts = vector_in(g, {1, 3, 20});
  const Value ends = vmap(
      [](const Inputs& row) {
        const auto doubled = [](const Inputs& h, const Inputs&) -> Inputs { return {2 * h[0]}; };
        return scan(row, {}, doubled,
                    {.steps = 99, .until = [](const Inputs& h) { return h[0] > 10; }})
            .last[0];
      },
      {starts});
  CHECK(numbers_of(ends) == Numbers{16, 12, 20});
  CHECK(numbers_of(grad(sum(ends), starts)) == Numbers{16, 4, 1});
}

TEST_CASE("a Jacobian is one sweep, whatever its size, and goes through loops and symbolic sizes") {
  const auto nodes = [](Index size) {
    Graph g;
    const Value x = g.input("x", {size});
    hessian(sum(sin(x) * sum(x)), x);
    return g.size();
  };
  CHECK(nodes(3) == nodes(3000));

  Graph g(DType::f64);
  const Value x = g.input("x", {g.symbol("steps")});
  const Value sums = scan({g.constant(0)}, {x}, [](const Inputs& h, const Inputs& item) -> Inputs {
                       return {2 * h[0] + item[0]};
                     }).each[0];
  CHECK(
      compile({x}, {jacobian(sums, x)})({Tensor::zeros({3}, DType::f64)})[0].to_vector<double>() ==
      Numbers{1, 0, 0, 2, 1, 0, 4, 2, 1});
}

TEST_CASE("vmap names what it cannot map") {
  Graph g;
  const Value x = g.input("x", {batch, 2});
  const auto first = [](const Inputs& row) { return row[0]; };
  check_error([&] { vmap(first, {x, g.input("y", {3})}); }, {"x [batch, 2]", "y [3]", "rows"});
  check_error([&] { vmap(first, {sum(x)}); }, {"has no rows"});
  check_error([&] { vmap([](const Inputs&) { return Value(); }, {x}); }, {"vmap", "empty"});
}

}  // namespace
}  // namespace weft::test
