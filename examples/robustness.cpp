// A network's knowledge is spread over its weights, so damage lowers its accuracy only gradually.
// Run it from the project's root.

#include <weft/graph/substitute.hpp>
#include <weft/weft.hpp>

int main() {
  using namespace weft;
  Mlp model;
  model.fit(read_table("examples/data/segment-train.csv"));
  Notices notices;
  const Dataset test = encode(model.schema(), read_table("examples/data/segment-test.csv"),
                              Targets::required, notices);

  Graph g;
  const Value x = g.input("x", {batch, model.schema().width()});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value damage = g.input("damage", {});
  const Value accuracy = mean(equal(model.outputs(x).prediction, y));
  const auto thinned = [&](const Value& whole) {
    return keep(whole, random_uniform(g, whole.shape()) >= damage);
  };
  std::vector<Substitution> pruning;
  for (const Value& weight : g.parameters()) pruning.push_back({weight, thinned(weight)});
  // A missing input is replaced by its mean, which is 0 once scaled.
  const Program program = compile(
      {x, y, damage}, {substitute(accuracy, pruning),
                       substitute(accuracy, {{x, x + damage * random_normal(g, x.shape())}}),
                       substitute(accuracy, {{x, thinned(x)}})});

  fmt::print("damage  weights removed  noise in deviations  inputs missing\n");
  bool gradual = true;
  for (const double share : {0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8}) {
    const std::vector<Tensor> scores = program({test.x, test.y, Tensor::full({}, share)});
    fmt::print("{:6}  {:14.1f}%  {:18.1f}%  {:13.1f}%\n", share, 100 * scores[0].item(),
               100 * scores[1].item(), 100 * scores[2].item());
    for (const Tensor& score : scores)
      gradual =
          gradual && (share > 0.05 || score.item() > 0.85) && (share < 0.8 || score.item() < 0.85);
  }
  return gradual ? 0 : 1;
}
