// Steps on tables that are only looked up in.

#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

using TableRule = std::function<Updates(const Value& table, const Value& gradient)>;

struct Lookups {
  /// Its first 6 rows are looked up in two ways, and with repeats.
  Lookups(Index rows, const TableRule& rule) {
    Tensor first = Tensor::zeros({rows, 8}, DType::f64);
    first.rows(0, 8).assign(random_tensor({8, 8}, 1, DType::f64));
    table = g.parameter("table", first);
    const Value loss =
        sum(sin(gather(table, i))) + sum(square(gather(table, stack({i, 5 - i}, 1))));
    step = compile({i}, {loss}, rule(table, grad(loss, table)));
  }

  Tensor after_some_steps() {
    for (const auto& rows : {std::vector{1, 3, 1}, {0}, {}, {2, 2}})
      (*step)({Tensor::from(rows, {rows.size()})});
    return g.read(table).rows(0, 8);
  }

  Graph g{DType::f64};
  Value i = g.input("i", {batch}, DType::i32);
  Value table;
  std::optional<Program> step;
};

/// Whether each result as large as the table is set in place.
bool touches_only_rows(const Program& step, Index table_rows) {
  const compiler::Plan& plan = plan_of(step, 3);
  return plan.commits.empty() && plan.backups.empty() &&
         std::ranges::all_of(plan.kernels, [&](const auto& kernel) {
           return std::ranges::all_of(kernel.nodes, [&](const Value& node) {
             return node.rank() == 0 || node.shape()[0] != table_rows ||
                    node.op()->name() == "set_rows";
           });
         });
}

TEST_CASE(
    "a rule that leaves other rows alone touches only those looked up, and gives what it would on "
    "all") {
  using V = const Value&;
  const std::vector<TableRule> rules{
      [](V w, V g) { return Sgd{.rate = 0.1, .schedule = cosine_decay(9)}.update({w}, {g}); },
      [](V w, V g) { return Updates{{w, -g / 7 + w}}; },
      [](V w, V g) { return Updates{{w, w - 0.1 * sign(g) - 0.2 * clip(g, -1, 1)}}; },
      [](V w, V g) { return Sgd{}.update({w}, clip_by_norm({g}, 0.5)); },
      [](V w, V g) { return Updates{{w, where(isfinite(norm(g)), w - 0.1 * g, w)}}; },
      [](V w, V g) {
        const Value squares = w.graph().state("squares", Tensor::zeros(w.shape(), w.dtype()));
        return Updates{{squares, squares + g * g}, {w, w - 0.1 * g / sqrt(squares + g * g + 1e-8)}};
      },
      [](V w, V g) { return Momentum{.lazy = true}.update({w}, {g}); },
      [](V w, V g) {
        return Adam{.rate = 0.1, .weight_decay = 0.1, .lazy = true}.update({w},
                                                                           clip_by_norm({g}, 2));
      }};
  for (const TableRule& rule : rules) {
    INFO((&rule - rules.data()));
    Lookups large(5000, rule);
    CHECK(touches_only_rows(*large.step, 5000));
    CHECK(gap(large.after_some_steps(), Lookups(8, rule).after_some_steps()) < 1e-14);
  }
}

TEST_CASE("a rule that changes other rows still does") {
  using V = const Value&;
  const std::vector<TableRule> rules{
      [](V w, V g) { return Updates{{w, w - 0.1 * (g + 0.5 * w)}}; },
      [](V w, V g) { return Updates{{w, w - 0.1 * cos(g)}}; },
      [](V w, V g) { return Updates{{w, g - w}}; },
      [](V w, V g) { return Updates{{w, clip(w - g, -0.5, 0.5)}}; },
      [](V w, V g) { return Momentum{}.update({w}, {g}); },
      [](V w, V g) { return Adam{}.update({w}, {g}); },
      [](V w, V g) { return Adam{.lazy = true}.update({w}, {g + w}); }};
  for (const TableRule& rule : rules) {
    INFO((&rule - rules.data()));
    Lookups large(5000, rule);
    CHECK(!touches_only_rows(*large.step, 5000));
    CHECK(gap(large.after_some_steps(), Lookups(8, rule).after_some_steps()) < 1e-14);
  }
}

TEST_CASE(
    "lazy Adam adds a row's gradients before it squares them, and counts the steps of all rows") {
  Graph g(DType::f64);
  const Value table = g.parameter("table", Tensor::zeros({5000}, DType::f64));
  const Value i = g.input("i", {batch}, DType::i32);
  const Value slopes = g.input("slopes", {batch});
  const Program step =
      compile({i, slopes}, {},
              Adam{.rate = 1, .epsilon = 0, .lazy = true}.minimize(sum(gather(table, i) * slopes)));
  step({Tensor::from({0, 0}, {2}), Tensor::from({3.0, -1.0}, {2})});
  step({Tensor::from({1}, {1}), Tensor::from({5.0}, {1})});
  CHECK(gap(g.read(g.variable("adam.square.table")).rows(0, 3).to_vector<double>(),
            {0.004, 0.025, 0}) < 1e-15);
  CHECK(gap(g.read(table).rows(0, 3).to_vector<double>(), {-1, -std::sqrt(1.999) / 1.9, 0}) <
        1e-12);
}

TEST_CASE("a lazy step leaves other rows alone however its table is looked up") {
  using V = const Value&;
  const auto in_a_loop = [](const ScanOptions& options) {
    return [=](V w, V i) {
      const auto cell = [&](const Inputs& h, const Inputs& item) -> Inputs {
        return {tanh(h[0] + gather(w, item[0]))};
      };
      return scan({w.graph().constant(Tensor::zeros({8}))}, {i}, cell, options).last[0];
    };
  };
  const std::vector<std::function<Value(V, V)>> lookups{
      [](V w, V i) { return gather(tanh(w), i); },
      [](V w, V i) { return take_along_axis(w, expand_dims(i, 1), 0); },
      [](V w, V i) { return gather(reshape(w, {-1, 2, 4}), i); }, in_a_loop({.checkpoint = true}),
      in_a_loop({.until = [](const Inputs& h) { return max(h[0]) > 2; }})};
  for (const auto& lookup : lookups) {
    INFO((&lookup - lookups.data()));
    Graph g;
    const Value w = g.parameter("w", {600, 8}, init::normal(0.3));
    const Value before = g.constant(g.read(w));
    const Value i = g.input("i", {batch}, DType::i32);
    compile({i}, {}, Adam{.weight_decay = 0.1, .lazy = true}.minimize(sum(lookup(w, i))))(
        {Tensor::from({7, 9, 7, 7, 9}, {5})});
    CHECK(numbers_of(sum(max(w != before, 1))) == Numbers{2});
  }
}

TEST_CASE("a sum over a sparse table counts a row that is named twice once") {
  Graph g;
  const Value w = g.parameter("w", Tensor::full({2000, 8}, 1));
  const Value i = g.constant(Tensor::from({3, 3}, {2}));
  const Value slopes = grad(sum(gather(w, i)), w);
  const Value others = expand_dims(arange(g, 2000) != 3, 1);
  CHECK(numbers_of(sum(slopes / (w * others + slopes))) == Numbers{8});
}

TEST_CASE("lookups in a loop, and several scatters into one variable, copy no table") {
  Graph g;
  const Value table = g.parameter("table", {5000, 4}, init::normal(1));
  const Value i = g.input("i", {batch}, DType::i32);
  const auto cell = [&](const Inputs& h, const Inputs& item) -> Inputs {
    return {tanh(h[0] + gather(table, item[0]))};
  };
  const Value loss = sum(scan({g.constant(Tensor::zeros({4}))}, {i}, cell).last[0]);
  CHECK(touches_only_rows(compile({i}, {}, Sgd{}.minimize(loss)), 5000));

  const Program twice = compile(
      {i}, {}, {{table, scatter_add(scatter_add(table, i, g.constant(1)), i + 1, g.constant(10))}});
  CHECK(touches_only_rows(twice, 5000));
  g.write(table, Tensor::zeros({5000, 4}));
  twice({Tensor::from({0, 1, 0}, {3})});
  CHECK(numbers_of(slice(mean(table, 1), 0, 0, 4)) == Numbers{2, 21, 10, 0});
}

TEST_CASE("a scatter that is cut by destination has the bits of one that is not") {
  for (const auto& [dtype, width] :
       {std::pair{DType::f32, 8}, {DType::f32, 70}, {DType::f64, 13}}) {
    Graph g(dtype);
    const Value h = g.input("h", {900, width});
    const Value from = g.constant(random_labels(4000, 900, 1));
    // Some rows take hundreds of terms, and many none.
    const Value to =
        cast(900 * pow(g.constant(random_tensor({4000}, 2, dtype, 0, 0.99)), 9), DType::i32);
    const Value heard = scatter_add(h, to, gather(h, from));
    const Program program =
        compile({h}, {heard, grad(sum(sin(heard)), h), scatter_add(h, to, sin(gather(h, from)))});
    check_contains(fmt::format("{}", *program.plan(0)), {"sum_of_groups"});
    const std::vector feeds{random_tensor({900, width}, 3, dtype)};
    CHECK(std::ranges::equal(program(feeds), interpret(program, feeds), same_bits));
  }
}

}  // namespace
}  // namespace weft::test
