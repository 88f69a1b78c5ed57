// Work and memory that must follow the job. These count operations and bytes, not seconds.

#include <weft/graph/compile/plan.hpp>
#include <weft/models/prepare/rows_in_parts.hpp>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("a wide product over many rows does not store them") {
  Graph g;
  const Value x = g.input("x", {batch, 9});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value loss = mean(cross_entropy(dense(x, 4000), y));
  const Program step = compile({x, y}, {loss}, Sgd{}.minimize(loss));
  CHECK(plan_of(step, 200'000).arena_bytes < 30'000'000);
}

TEST_CASE("a category of many values is encoded a part at a time") {
  std::vector<std::string> shops(3000);
  Numbers sales(3000);
  for (std::size_t row = 0; row < shops.size(); ++row) {
    shops[row] = fmt::format("s{}", row % 1500);
    sales[row] = static_cast<double>(row % 1500) + 0.5;
  }
  const Table table{{Column::of_text("shop", shops), Column::of_numbers("sales", sales)}};
  Notices notices;
  const Schema schema = infer_schema(table, {.categorical = {"shop"}}, notices);
  const RowsInParts rows = encode_in_parts(schema, table, Targets::required, notices);
  CHECK(identical(rows.x(1490, 1510),
                  encode(schema, table, Targets::required, notices).x.rows(1490, 1510)));

  // Encoded whole, these rows would be past the limit of 2^31 numbers.
  const std::vector<Index> many(1'500'000, 7);
  CHECK(encode_in_parts(schema, table.select(many), Targets::unused, notices).x(0, 2).shape() ==
        Shape{2, 1500});
}

TEST_CASE("a batch map with more units than rows takes the same step by the rows") {
  Graph g(DType::f64);
  const Value w = g.constant(random_tensor({30, 3}, 1, DType::f64));
  const Value x = g.input("x", {batch, 3});
  for (const Neighborhood shape :
       {Neighborhood::gaussian, Neighborhood::bubble, Neighborhood::winner}) {
    const MapRule rule{{5, 6, Lattice::hex}, shape, g.constant(1.2)};
    const std::vector<Tensor> steps =
        compile({x}, {rule.after_few_rows(w, x), rule.after_batch(w, x)})(
            {random_tensor({7, 3}, 2, DType::f64)});
    CHECK(gap(steps[0], steps[1]) < 1e-12);
  }
}

TEST_CASE("many names in another case are found with few allocations") {
  constexpr Index count = 2000;
  Table table = to_table(random_tensor({3, count}, 1), Tensor::from({0, 1, 0}, {3}));
  Notices notices;
  const Schema schema = infer_schema(table, {}, notices);
  for (Index i = 0; i < count; ++i)
    table.columns[i] = Column::of_numbers(fmt::format("X{}", i + 1), {static_cast<double>(i)});
  table.columns.pop_back();
  const Index before = allocations();
  const Tensor x = encode(schema, table, Targets::unused, notices).x;
  CHECK(allocations() - before < 20 * count);
  CHECK(x.at(count - 1) == static_cast<float>(schema.inputs.back().scaled(count - 1)));
}

}  // namespace
}  // namespace weft::test
