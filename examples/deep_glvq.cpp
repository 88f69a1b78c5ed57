// A network that extracts features and a GLVQ head of prototypes, trained together. Run it from the
// project's root.

#include <weft/weft.hpp>

int main() {
  using namespace weft;
  Notices notices;
  const Table table = read_table("examples/data/segment-train.csv");
  const Schema schema = infer_schema(table, {}, notices);
  const Dataset train = encode(schema, table, Targets::required, notices);
  const Dataset test =
      encode(schema, read_table("examples/data/segment-test.csv"), Targets::required, notices);

  Graph g;
  const Value x = g.input("x", {batch, schema.width()});
  const Value y = g.input("y", {batch}, DType::i32);
  const Codebook head{
      .w = g.parameter("prototypes", {14, 8}, init::normal(0.1)),
      .classes = g.constant(Tensor::from({0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6}, {14})),
      .x = dense(tanh(dense(x, 64)), 8),
      .y = y};
  const Value loss = mean(head.glvq_loss());
  const Adam adam{.rate = 0.005, .schedule = cosine_decay(4700)};
  fit(compile({x, y}, {loss}, adam.minimize(loss)), {train.x, train.y}, {.epochs = 100});

  const double accuracy =
      compile({x, y}, {mean(equal(head.predictions(), y))})({test.x, test.y})[0].item();
  fmt::print("{:.1f}% of the test rows are nearest to a prototype of their class.\n",
             100 * accuracy);
  return accuracy > 0.94 ? 0 : 1;
}
