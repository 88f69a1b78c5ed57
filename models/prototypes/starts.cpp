#include <weft/graph/node.hpp>
#include <weft/graph/program.hpp>
#include <weft/models/prototypes/starts.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

std::vector<std::int32_t> draw_uniformly(Index rows, Index count, Random& random) {
  std::vector<std::int32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  order.resize(count);
  for (Index i = rows; i < count; ++i) order[i] = order[i % rows];
  return order;
}

std::vector<std::int32_t> draw_kmeans_plus_plus(const Tensor& rows, Index count, Random& random) {
  const Index size = rows.shape()[0];
  const Index draws = 2 + static_cast<Index>(std::log(static_cast<double>(count)));
  Graph graph;
  const Value x = graph.input("x", rows.shape());
  const Value drawn = graph.input("drawn", {draws}, DType::i32);
  const Value nearest =
      graph.state("nearest", Tensor::full({size, 1}, std::numeric_limits<float>::max()));
  const Value best = graph.state("best", Tensor::zeros({1}, DType::i32));
  const auto with = [&](const Value& numbers) {
    return minimum(nearest, squared_distance(x, gather(x, numbers)));
  };
  const Program choose =
      compile({x, drawn}, {}, {{best, gather(drawn, argmin(sum(with(drawn), 0), 0, true))}});
  const Program take = compile({x}, {best}, {{nearest, with(best)}});

  std::vector<std::int32_t> chosen;
  std::vector<std::int32_t> candidates(draws, static_cast<std::int32_t>(random.below(size)));
  std::vector<double> cumulative(size);
  while (std::ssize(chosen) < count) {
    choose({rows, Tensor::from(candidates, {draws})});
    chosen.push_back(take({rows})[0].elements<std::int32_t>()[0]);
    const auto distances = nearest.node().data.elements<float>();
    std::inclusive_scan(distances.begin(), distances.end(), cumulative.begin(), std::plus<>(), 0.0);
    for (std::int32_t& candidate : candidates) {
      const auto hit = std::upper_bound(cumulative.begin(), cumulative.end() - 1,
                                        random.uniform() * cumulative.back());
      candidate = static_cast<std::int32_t>(hit - cumulative.begin());
    }
  }
  return chosen;
}

}  // namespace

Setting centre_start_setting(CentreStart& start) {
  return {"init", start, one_of<CentreStart>({"kmeans++", "random"}), "The first centres"};
}

Tensor choose_centres(const Tensor& rows, Index count, CentreStart start, Random random) {
  if (rows.shape()[0] < 1 || count < 1)
    fail("cannot choose {} centres from {} rows", count, rows.shape()[0]);
  return select_rows(rows, start == CentreStart::random
                               ? draw_uniformly(rows.shape()[0], count, random)
                               : draw_kmeans_plus_plus(rows, count, random));
}

}  // namespace weft
