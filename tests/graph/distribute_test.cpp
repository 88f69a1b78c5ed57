// Which graphs may be distributed. No data moves here, so these need no MPI.

#include <weft/ops/variants.hpp>

#include "support.hpp"

namespace weft::test {
namespace {

/// The first of two ranks, whose partner has no rows, and says `other` when asked.
struct FirstOfTwo final : Ranks {
  int rank() const override { return 0; }
  int count() const override { return 2; }
  void combine(Combine /*how*/, void* /*elements*/, Index /*size*/,
               DType /*dtype*/) const override {}
  std::vector<std::string> gather(const std::string& text) const override {
    return {text, "other"};
  }
};

/// It is only compiled, never run.
struct Declared final : Op {
  Declared(Split cuts, std::optional<Shape> result) : how(std::move(cuts)), shape(result) {}

  std::string name() const override { return "declared"; }
  Type infer(const Inputs& in) const override {
    return {shape.value_or(in[0].shape()), in[0].dtype()};
  }
  Kernel kernel(const Signature& /*signature*/) const override { return {}; }
  Split split(const Signature& /*signature*/) const override { return how; }

  Split how;
  std::optional<Shape> shape;
};

TEST_CASE("a graph that would give each rank its own answer is refused") {
  Graph g;
  g.distribute(std::make_shared<FirstOfTwo>());
  const Value x = g.input("x", {batch, 2});
  const Value i = g.input("i", {batch}, DType::i32);
  const auto mine = [](const Split& split, const Inputs& inputs, std::optional<Shape> shape = {}) {
    return apply_op(Declared(split, shape), inputs);
  };
  for (const Value& mixes_rows : {reshape(x, {2, batch}),
                                  reshape(transpose(x), {batch, 2}),
                                  mine({}, {x}),
                                  mine(Split::rows({0}), {x, x}),
                                  mine(Split::rows({0}), {transpose(x)}),
                                  mine(Split::sum_of_rows({0}), {x, x}, Shape{2}),
                                  mine(Split::rows({}), {g.constant(1)}, Shape{batch}),
                                  unchecked_gather(x, i),
                                  gather(x, i),
                                  softmax(x, 0),
                                  argmax(x, 0),
                                  prod(x),
                                  cumsum(x, 0),
                                  sort(x, 0),
                                  flip(x, 0),
                                  tril(x),
                                  svd(x).s,
                                  qr(x).q,
                                  unfold(x, 0, 2),
                                  conv1d(expand_dims(x, 0), 2, 2)}) {
    INFO(mixes_rows.label());
    check_error([&] { compile({x, i}, {mixes_rows}); }, {"cannot be distributed"});
  }
  for (const Value& fine :
       {reshape(x, {1, batch, 2, 1}), reshape(transpose(x), {1, 2, batch}),
        mine(Split::rows({0, 1}), {x, x}), mine(Split::sum_of_rows({0}), {x}, Shape{2}),
        sum(exp(transpose(x)), 1), variance(x, 0), log(sum(exp(x))), dropout(x, 0.5),
        grad(sum(squared_distance(x, g.parameter("w", Tensor::zeros({3, 2})))), x)}) {
    INFO(fine.label());
    CHECK_NOTHROW(compile({x, i}, {fine}));
  }
}

TEST_CASE("ranks that start from different weights are refused") {
  Graph g;
  g.distribute(std::make_shared<FirstOfTwo>());
  const Value x = g.input("x", {batch, 2});
  const Value loss = mean(square(dense(x, 1, "layer")));
  check_error([&] { fit(compile({x}, {loss}, Sgd{}.minimize(loss)), {Tensor::zeros({4, 2})}); },
              {"layer.weight", "same seed"});
}

}  // namespace
}  // namespace weft::test
