// Attention, and the sparsely gated experts that often follow it.

#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

/// `sees` is [batch, 1, queries, keys].
Value attention_by_definition(const Value& q, const Value& k, const Value& v, const Value& sees) {
  const Value weights =
      sees * exp(einsum("bqhd,bkhd->bhqk", q, k) / std::sqrt(static_cast<double>(q.shape()[3])));
  return einsum("bhqk,bkhd->bqhd", weights / maximum(sum(weights, 3, true), 1e-100), v);
}

TEST_CASE("attention follows its definition under each mask, for short and long sequences") {
  for (const auto& [queries, keys] : {std::pair{5, 5}, {1, 4}, {4, 2}, {150, 150}, {130, 141}}) {
    INFO(queries, " queries and ", keys, " keys");
    Graph g(DType::f64);
    const Value q = g.parameter("q", {2, queries, 2, 3}, init::normal(1));
    const Value k = g.parameter("k", {2, keys, 2, 3}, init::normal(1));
    const Value v = g.parameter("v", {2, keys, 2, 4}, init::normal(1));
    const Value lengths = g.constant(Tensor::from({keys, 1}, {2}));
    const Value pairs = g.constant(random_tensor({queries, keys}, 1)) > -0.5;
    const Value real = reshape(arange(g, keys) < expand_dims(lengths, 1), {2, 1, 1, keys});
    const Value all = g.constant(Tensor::full({2, 1, queries, keys}, 1, DType::f64));
    const std::vector<std::pair<AttentionMask, Value>> masks{
        {{}, all},
        {{.causal = true}, tril(all, keys - queries)},
        {{.causal = true, .lengths = lengths, .pairs = pairs},
         tril(all * real * pairs, keys - queries)},
        {{.keys = reshape(real, {2, keys})}, all * real}};
    for (const auto& [mask, sees] : masks) {
      const auto with_slopes = [&](const Value& result) {
        return compile({}, grad(sum(sin(result)), {result, q, k, v}))();
      };
      const std::vector<Tensor> found = with_slopes(dot_product_attention(q, k, v, mask));
      for (std::size_t i = 0;
           const Tensor& expected : with_slopes(attention_by_definition(q, k, v, sees)))
        CHECK(gap(found[i++], expected) < 1e-12);
    }
  }
}

TEST_CASE(
    "padding has no effect on attention even if it is NaN, and a row without keys gives zeros") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, g.symbol("steps"), 4});
  const Value lengths = g.input("lengths", {batch}, DType::i32);
  const Value y = multi_head_attention(x, {.heads = 2, .mask = {.lengths = lengths}, .name = "a"});
  g.write(g.variable("a.output.bias"), Tensor::full({4}, 1, DType::f64));
  const Value first = slice(y, 1, 0, 2);
  const Program program =
      compile({x, lengths}, {first, grad(sum(square(first)), g.variable("a.key.weight"))});
  const Tensor steps = random_tensor({2, 4}, 1, DType::f64);
  Tensor padded = Tensor::full({10, 4}, NAN, DType::f64);
  padded.rows(0, 2).assign(steps);
  const std::vector<Tensor> alone = program({steps.reshaped({1, 2, 4}), Tensor::from({2}, {1})});
  const std::vector<Tensor> both = program({padded.reshaped({2, 5, 4}), Tensor::from({2, 0}, {2})});
  CHECK(gap(both[0].rows(0, 1), alone[0]) < 1e-14);
  CHECK(identical(both[0].rows(1, 2), Tensor::zeros({1, 2, 4}, DType::f64)));
  CHECK(gap(both[1], alone[1]) < 1e-14);
  check_error([&] { program({padded.reshaped({2, 5, 4}), Tensor::from({2, 6}, {2})}); },
              {"lengths", "0 to 5"});
  check_error([&] { multi_head_attention(x, {.heads = 3}); }, {"divisor of 4"});
  check_error([&] { multi_head_attention(x, {.mask = {.keys = lengths}}); },
              {"must be [batch, steps]"});
}

TEST_CASE("sparse experts give what all experts would with the others' weights at 0") {
  for (const Index top : {1, 2, 5}) {
    Graph g(DType::f64);
    const Value x = g.input("x", {batch, 2, 3});
    const SparseExperts layer = sparse_experts(
        x, {.experts = 5, .top = top, .hidden = 20, .activation = tanh, .name = "e"});
    for (const char* name : {"e.hidden.bias", "e.output.bias"})
      g.write(g.variable(name), random_tensor(g.variable(name).shape(), 1, DType::f64));
    const Value gate = softmax(matmul(x, g.variable("e.gate.weight")));
    const Value chosen = gate >= slice(sort(gate), -1, 5 - top, 6 - top);
    const Value weights = top == 1 ? gate * chosen : gate * chosen / sum(gate * chosen, -1, true);
    const Value hidden = tanh(einsum("btd,edh->bteh", x, g.variable("e.hidden.weight")) +
                              g.variable("e.hidden.bias"));
    const Value outputs = einsum("bteh,ehd->bted", hidden, g.variable("e.output.weight")) +
                          g.variable("e.output.bias");
    const auto run = [&](const Value& output, const Value& balance, Index rows) {
      Inputs results = grad(sum(sin(output)) + balance, g.parameters());
      results.insert(results.end(), {output, balance});
      return compile({x}, results)({random_tensor({rows, 2, 3}, 2, DType::f64)});
    };
    const std::vector<Tensor> found = run(layer.output, layer.balance, 300);
    for (std::size_t i = 0; const Tensor& expected :
                            run(einsum("bte,bted->btd", weights, outputs),
                                5 * sum(mean(chosen, {0, 1}) * mean(gate, {0, 1})) / top, 300))
      CHECK(gap(found[i++], expected) < 1e-11);
    CHECK(run(layer.output, layer.balance, 0).back().item() == 0);
  }
  check_error([] { sparse_experts(Graph().input("x", {batch, 3}), {.experts = 2, .top = 3}); },
              {"top cannot be 3"});
}

}  // namespace
}  // namespace weft::test
