#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

#include "support.hpp"

namespace weft::test {
namespace {

constexpr Index feature_size = 3;
constexpr Index unit_count = 6;

/// Prototypes as plain numbers, for the scalar form of each rule.
struct Points {
  [[nodiscard]] double distance(Index unit, const Numbers& x) const {
    return std::hypot(x[0] - w[unit * feature_size], x[1] - w[unit * feature_size + 1],
                      x[2] - w[unit * feature_size + 2]);
  }
  [[nodiscard]] std::vector<Index> nearest_first(const Numbers& x) const {
    std::vector<Index> order(unit_count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index unit) { return distance(unit, x); });
    return order;
  }
  void move(Index unit, const Numbers& x, double share) {
    for (Index j = 0; j < feature_size; ++j)
      w[unit * feature_size + j] += share * (x[j] - w[unit * feature_size + j]);
  }

  Numbers w = random_tensor({unit_count, feature_size}, 0, DType::f64).to_vector<double>();
};

using ScalarRule = std::function<void(Points&, const Numbers& x, Index label)>;

/// Unit k has class k % 2.
void check_step_for_step(const std::function<Updates(const Codebook&)>& rule,
                         const ScalarRule& by_hand) {
  Points points;
  Graph g(DType::f64);
  const Codebook book{g.parameter("w", Tensor::from(points.w, {unit_count, feature_size})),
                      g.constant(Tensor::from({0, 1, 0, 1, 0, 1}, {unit_count})),
                      g.input("x", {batch, feature_size}), g.input("y", {batch}, DType::i32)};
  const Program step = compile({book.x, book.y}, {}, rule(book));
  for (std::uint64_t seed = 1; seed < 200; ++seed) {
    const Tensor x = random_tensor({1, feature_size}, seed, DType::f64);
    const Tensor y = random_labels(1, 2, 1000 + seed);
    step({x, y});
    by_hand(points, x.to_vector<double>(), static_cast<Index>(y.item()));
    REQUIRE(gap(numbers_of(book.w), points.w) < 1e-12);
  }
}

TEST_CASE("each LVQ rule matches its equation step for step") {
  check_step_for_step([](const Codebook& book) { return book.lvq1(0.1); },
                      [](Points& points, const Numbers& x, Index label) {
                        const Index winner = points.nearest_first(x)[0];
                        points.move(winner, x, winner % 2 == label ? 0.1 : -0.1);
                      });
  Numbers rates(unit_count, 0.3);
  check_step_for_step(
      [](const Codebook& book) {
        return book.olvq1(
            book.w.graph().state("rates", Tensor::full({unit_count}, 0.3, DType::f64)), 0.3);
      },
      [&](Points& points, const Numbers& x, Index label) {
        const Index winner = points.nearest_first(x)[0];
        const double s = winner % 2 == label ? 1 : -1;
        points.move(winner, x, s * rates[winner]);
        rates[winner] = std::min(rates[winner] / (1 + s * rates[winner]), 0.3);
      });
  for (const double epsilon : {0.0, 0.1}) {
    check_step_for_step([&](const Codebook& book) { return book.lvq3(0.1, 0.3, epsilon); },
                        [&](Points& points, const Numbers& x, Index label) {
                          const std::vector<Index> order = points.nearest_first(x);
                          const bool within =
                              points.distance(order[0], x) / points.distance(order[1], x) >
                              0.7 / 1.3;
                          for (const Index unit : {order[0], order[1]}) {
                            if (order[0] % 2 != order[1] % 2 && within)
                              points.move(unit, x, unit % 2 == label ? 0.1 : -0.1);
                            if (order[0] % 2 == label && order[1] % 2 == label)
                              points.move(unit, x, epsilon * 0.1);
                          }
                        });
  }
}

/// On a map of 2 rows and 3 columns, with a radius of 1.2.
double strength(Lattice lattice, Neighborhood neighborhood, Index a, Index b) {
  const auto place = [&](Index unit) {
    const double row = unit < 3 ? 0 : 1;
    return std::complex(static_cast<double>(unit % 3) + (lattice == Lattice::hex ? row / 2 : 0),
                        row * (lattice == Lattice::hex ? std::sqrt(0.75) : 1));
  };
  const double r = std::abs(place(a) - place(b)) / 1.2;
  const Numbers each{std::exp(-r * r / 2), r <= 1 ? 1.0 : 0, (1 - r * r) * std::exp(-r * r / 2),
                     r == 0 ? 1.0 : 0};
  return each[static_cast<std::size_t>(neighborhood)];
}

TEST_CASE("the online map matches its equation step for step, on grids that are not square") {
  for (const Lattice lattice : {Lattice::square, Lattice::hex}) {
    for (const Neighborhood shape : {Neighborhood::gaussian, Neighborhood::bubble,
                                     Neighborhood::mexican_hat, Neighborhood::winner}) {
      const auto rule = [&](const Codebook& book) {
        const MapRule map{{2, 3, lattice}, shape, book.w.graph().constant(1.2)};
        return Updates{{book.w, transpose(map.after_row(transpose(book.w), sum(book.x, 0), 0.05))}};
      };
      check_step_for_step(rule, [&](Points& points, const Numbers& x, Index) {
        const Index winner = points.nearest_first(x)[0];
        for (Index unit = 0; unit < unit_count; ++unit)
          points.move(unit, x, 0.05 * strength(lattice, shape, winner, unit));
      });
    }
  }
}

TEST_CASE("the batch map is a weighted mean, and with only the winner it is k-means") {
  const Points points;
  const Tensor rows = random_tensor({300, feature_size}, 1, DType::f64);
  Graph g(DType::f64);
  const Value x = g.constant(rows);
  const Value w = g.parameter("w", Tensor::from(points.w, {unit_count, feature_size}));
  const auto next = [&](Neighborhood shape) {
    return numbers_of(MapRule{{2, 3}, shape, g.constant(1.2)}.after_batch(w, x));
  };

  Numbers sums(unit_count * feature_size);
  Numbers weights(unit_count * feature_size);
  for (Index row = 0; row < 300; ++row) {
    const Numbers one = rows.rows(row, row + 1).to_vector<double>();
    for (Index i = 0; i < unit_count * feature_size; ++i) {
      const double h = strength(Lattice::square, Neighborhood::gaussian,
                                points.nearest_first(one)[0], i / feature_size);
      sums[i] += h * one[i % feature_size];
      weights[i] += h;
    }
  }
  std::ranges::transform(sums, weights, sums.begin(), std::divides());
  CHECK(gap(next(Neighborhood::gaussian), sums) < 1e-12);
  CHECK(next(Neighborhood::winner) ==
        numbers_of(
            LloydStep(x, w, g.state("reseeds", Tensor::zeros({}, DType::f64))).updates[0].next));
}

TEST_CASE("the winner is right far from the origin, and the first of a tie") {
  Graph g;
  const Value w = reshape(vector_in(g, {100002, 100000, 100001, 100001}), {4, 1});
  for (const Index rows : {1, 40}) {
    const auto winner_at = [&](double x) {
      return numbers_of(winners(g.constant(Tensor::full({rows, 1}, x)), w)).back();
    };
    CHECK(Numbers{winner_at(100000.25), winner_at(100001), winner_at(100001.5)} ==
          Numbers{1, 2, 0});
  }
}

TEST_CASE("a row on prototypes of two classes gives no NaN") {
  Graph g;
  const Codebook book{g.parameter("w", Tensor::full({2, 2}, 1)),
                      g.constant(Tensor::from({0, 1}, {2})), g.constant(Tensor::full({1, 2}, 1)),
                      g.constant(Tensor::from({0}, {1}))};
  CHECK(numbers_of(book.glvq_loss()) == Numbers{0.5});
  CHECK(numbers_of(grad(sum(book.glvq_loss()), book.w)) == Numbers(4, 0));
  CHECK(numbers_of(book.lvq3(0.1)[0].next) == Numbers(4, 1));
}

TEST_CASE("a map keeps its rows and columns apart") {
  for (const Neighborhood shape : {Neighborhood::gaussian, Neighborhood::mexican_hat}) {
    Som som({.grid = {2, 7}, .neighborhood = shape, .epochs = 10},
            {.target = {"class"}, .scale = Scaling::none});
    const Table table = blobs(200, 2, 1);
    const Scores scores = som.fit(table).train;
    CHECK(som.u_matrix().shape() == Shape{2, 7});
    const Numbers hits = som.hits().to_vector<double>();
    CHECK(std::accumulate(hits.begin(), hits.end(), 0.0) == 200);
    CHECK(scores["quantization_error"] < 1.5);
    CHECK(std::abs(som.component_plane(0).at(0) - som.component_plane(0).at(6)) > 4);
    CHECK(som.unit_labels().at(0) != som.unit_labels().at(6));
    const Table places = som.predict(table, true);
    CHECK(places["prediction"].numbers()[0] ==
          7 * places["row"].numbers()[0] + places["column"].numbers()[0]);
  }
}

TEST_CASE("a map's errors and U-matrix match a count by hand") {
  Som som({.grid = {1, 3}, .neighborhood = Neighborhood::winner, .epochs = 5},
          {.scale = Scaling::none});
  CHECK(som.fit(table_from("x\n-5\n-3\n0\n3\n5\n")).train["quantization_error"] ==
        doctest::Approx(0.8));
  CHECK(som.u_matrix().to_vector<double>() == Numbers{4, 4, 4});
  CHECK(som.evaluate(table_from("x\n1\n")).metrics.back() ==
        std::pair<std::string, double>{"topographic_error", 0});
  CHECK(Som({.neighborhood = Neighborhood::winner, .init = SomStart::random})
            .fit(blobs(500, 3, 1))
            .train["topographic_error"] > 0.5);
}

TEST_CASE("k-means reseeds empty clusters, and says when it cannot") {
  std::string text = "x\n10\n20\n";
  for (int i = 0; i < 100; ++i) text += "0\n";
  const Scores reseeded = KMeans({.clusters = 3, .init = CentreStart::random, .restarts = 1})
                              .fit(table_from(text))
                              .train;
  CHECK(reseeded["quantization_error"] < 1e-6);
  check_contains(reseeded.notices.at(0), {"empty cluster"});
  check_contains(KMeans({.clusters = 5}).fit(table_from(text)).train.notices.at(0),
                 {"only 3 of 5"});
}

TEST_CASE("every LVQ rule learns, even with a class of one row") {
  Table table = blobs(90, 3, 1);
  std::vector<std::string> labels(90);
  for (Index row = 0; row < 90; ++row) labels[row] = row == 0 ? "rare" : table["class"].text(row);
  table.columns.back() = Column::of_text("class", labels);
  for (const char* rule : {"lvq1", "olvq1", "lvq2.1", "lvq3", "glvq", "gmlvq"}) {
    Lvq lvq;
    lvq.set("rule", rule);
    CHECK(lvq.fit(table).train["accuracy"] > 0.9);
    CHECK(lvq.prototypes().shape() == Shape{13, 2});
  }
}

TEST_CASE("GMLVQ finds which column matters, and LVQ can start from a map") {
  const Table table = blobs(400, 2, 1, 1.5);
  Som som({.grid = {3, 3}}, {.target = {"class"}, .scale = Scaling::range});
  som.fit(table);
  Lvq lvq;
  lvq.start_from(som);
  CHECK(lvq.fit(table).train["accuracy"] > 0.95);
  CHECK(lvq.classes().size() == 9);
  CHECK(lvq.relevances()[0] > 0.7);
}

TEST_CASE("a Mexican hat spreads the map over the rows") {
  Som som({.neighborhood = Neighborhood::mexican_hat, .epochs = 10}, {.target = {"class"}});
  som.fit(read_table(shipped("segment-train")));
  CHECK(std::ranges::count(som.hits().to_vector<double>(), 0) < 20);
}

}  // namespace
}  // namespace weft::test
