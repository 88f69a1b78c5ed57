// A GRU reads twelve years of sunspot numbers and forecasts the next. Run it from the project's
// root.

#include <weft/weft.hpp>

#include <cmath>

int main() {
  using namespace weft;
  const Table table = read_table("examples/data/sunspots.csv");
  const std::span<const double> series = table.columns.back().numbers();
  Graph cutter;
  const Value years =
      cutter.constant(Tensor::from(std::vector(series.begin(), series.end()), {series.size(), 1}));
  const Tensor windows = compile({}, {cast(unfold(years / 100, 0, 13), DType::f32)})()[0];
  const Index past = windows.shape()[0] - 35;

  Graph g;
  const Value window = g.input("window", {batch, 13, 1});
  const std::vector<Value> year = unstack(window, 1);
  const Value forecast = dense(gru(slice(window, 1, 0, 12), 16).back(), 1);
  const Value loss = mean(squared_error(forecast, year[12]));

  const std::vector<Value> weights = g.parameters();
  const Adam adam{.rate = 0.01, .schedule = cosine_decay(700)};
  fit(compile({window}, {loss}, adam.update(weights, clip_by_norm(grad(loss, weights), 1))),
      {windows.rows(0, past)}, {.epochs = 100});

  const Program errors = compile({window}, {loss, mean(squared_error(year[11], year[12]))});
  const std::vector<Tensor> held_out = errors({windows.rows(past, past + 35)});
  const double ours = 100 * std::sqrt(held_out[0].item());
  const double persistence = 100 * std::sqrt(held_out[1].item());
  fmt::print("RMSE over the last 35 years: {:.1f}, against {:.1f} for repeating the year before.\n",
             ours, persistence);
  return ours < 0.7 * persistence ? 0 : 1;
}
