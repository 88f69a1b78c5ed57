// Distributed loops and layers, with a thread for each of two ranks.

#include <barrier>
#include <cstring>
#include <future>

#include "support.hpp"

namespace weft::test {
namespace {

struct Meeting {
  std::barrier<> all{2};
  std::array<Numbers, 2> given;
};

struct ThreadRank final : Ranks {
  ThreadRank(Meeting& shared, int own) : meeting(shared), number(own) {}

  int rank() const override { return number; }
  int count() const override { return 2; }
  std::vector<std::string> gather(const std::string& text) const override { return {text, text}; }
  void combine(Combine how, void* elements, Index size, DType dtype) const override {
    dispatch(dtype, [&]<class T>(T) {
      T* own = static_cast<T*>(elements);
      meeting.given.at(number).assign(own, own + size);
      meeting.all.arrive_and_wait();
      for (Index i = 0; i < size; ++i) {
        const auto [low, high] = std::minmax(meeting.given[0].at(i), meeting.given[1].at(i));
        own[i] = static_cast<T>(how == Combine::sum   ? low + high
                                : how == Combine::max ? high
                                                      : low);
      }
      meeting.all.arrive_and_wait();
    });
  }

  Meeting& meeting;
  int number;
};

using Job = std::function<Numbers(Graph graph, int rank)>;

/// What each of two ranks gives, or its error.
std::array<std::future<Numbers>, 2> on_two_ranks(const Job& job) {
  Meeting meeting;
  std::array<std::future<Numbers>, 2> results;
  for (int rank = 0; rank < 2; ++rank) {
    results.at(rank) = std::async(std::launch::async, [&, rank] {
      Graph g(DType::f64);
      g.distribute(std::make_shared<ThreadRank>(meeting, rank));
      return job(g, rank);
    });
  }
  for (const std::future<Numbers>& result : results) result.wait();
  return results;
}

using Loss = std::function<Value(const Value& x)>;

/// The loss and its gradient by the first parameter.
Numbers loss_and_slope(const Graph& g, const Loss& loss_of, const Tensor& rows) {
  const Value x = Graph(g).input("x", {batch, g.symbol("steps"), 2});
  const Value loss = loss_of(x);
  const Value slope = reshape(grad(loss, g.parameters()[0]), {-1});
  return compile({x}, {concatenate({reshape(loss, {1}), slope})})({rows})[0].to_vector<double>();
}

Value with_rows_that_meet(const Value& x, const ScanOptions& options) {
  const Dense layer(x.graph(), 2, 2);
  const auto step = [&](const Inputs& h, const Inputs& item) -> Inputs {
    return {tanh(layer(h[0] - mean(h[0], 0)) + item[0])};
  };
  return mean(square(scan({mean(x, 1)}, {x}, step, options).last[0]));
}

TEST_CASE(
    "loops, vmaps and layers on two ranks give what one process does, however the rows are "
    "shared") {
  const std::vector<Loss> losses{
      [](const Value& x) { return mean(square(lstm(x, {.units = 3, .both_ways = true}).each)); },
      [](const Value& x) { return with_rows_that_meet(x, {.axis = 1}); },
      [](const Value& x) { return with_rows_that_meet(x, {.axis = 1, .checkpoint = true}); },
      [](const Value& x) {
        return with_rows_that_meet(
            x, {.axis = 1, .until = [](const Inputs& h) { return max(h[0]) > 0.8; }});
      },
      [](const Value& x) { return mean(sin(max_pool(conv1d(x, 3, 3, "", {.padding = 1}), 2))); },
      [](const Value& x) { return mean(sin(conv_transpose1d(x, 3, 3, "", {.stride = 2}))); },
      [](const Value& x) {
        return mean(sin(multi_head_attention(x, {.heads = 2, .mask = {.causal = true}})));
      },
      [](const Value& x) {
        const SparseExperts layer = sparse_experts(dense(x, 3), {.experts = 4});
        return mean(sin(layer.output)) + layer.balance;
      },
      [](const Value& x) {
        const Value y = dense(x, 2);
        return mean(variance(y, {0, 1})) + sum(max(y, {0, 2})) + norm(y) + mean(svd(y).s) +
               mean(cumsum(sort(y, 1), 1));
      },
      [](const Value& x) {
        const Value w = x.graph().parameter("w", {3, 2}, init::normal(1));
        return mean(
            vmap([&](const Inputs& row) { return sum(sin(squared_distance(w, row[0]))); }, {x}));
      }};
  const Tensor rows = random_tensor({5, 6, 2}, 1, DType::f64);
  for (const Loss& loss : losses) {
    INFO((&loss - losses.data()));
    const Numbers expected = loss_and_slope(Graph(DType::f64), loss, rows);
    for (const Index first : {0, 2}) {
      const auto job = [&](const Graph& g, int rank) {
        return loss_and_slope(g, loss, rank == 0 ? rows.rows(0, first) : rows.rows(first, 5));
      };
      for (auto& result : on_two_ranks(job)) CHECK(gap(result.get(), expected) < 1e-12);
    }
  }
}

TEST_CASE("batch norm takes its statistics over all ranks, and lazy steps move the rows of all") {
  const auto train = [](const Graph& g, const Tensor& rows) {
    const Value i = Graph(g).input("i", {batch}, DType::i32);
    const Value loss = mean(sin(batch_norm(embedding(i, 3000, 2, "table"), "norm") + 1));
    const Program step = compile({i}, {loss}, Adam{.rate = 0.1, .lazy = true}.minimize(loss));
    for (int turn = 0; turn < 3; ++turn) step({rows});
    Numbers all;
    for (const char* name : {"norm.mean", "norm.variance", "table.weight"})
      std::ranges::copy(g.read(g.variable(name)).to_vector<double>(), std::back_inserter(all));
    return all;
  };
  const Tensor rows = random_labels(7, 9, 1);
  const Numbers expected = train(Graph(DType::f64), rows);
  for (const Index first : {0, 1, 4}) {
    const auto job = [&](const Graph& g, int rank) {
      return train(g, rank == 0 ? rows.rows(0, first) : rows.rows(first, 7));
    };
    for (auto& result : on_two_ranks(job)) CHECK(gap(result.get(), expected) < 1e-9);
  }
}

TEST_CASE("ranks may differ in their steps, unless their loops must meet") {
  const auto with_own_steps = [](const Loss& loss) {
    return on_two_ranks([&](const Graph& g, int rank) {
      return loss_and_slope(g, loss, Tensor::full({1, 1 + 2 * rank, 2}, rank, DType::f64));
    });
  };
  for (auto& result : with_own_steps([](const Value& x) {
         return mean(x * x.graph().parameter("w", {}, init::constant(2)));
       }))
    CHECK(result.get() == Numbers{1.5, 0.75});
  for (auto& result :
       with_own_steps([](const Value& x) { return with_rows_that_meet(x, {.axis = 1}); }))
    check_error([&] { result.get(); }, {"steps must be the same on all ranks", "from 1 to 3"});

  const Loss over_rows = [](const Value& x) {
    const auto step = [](const Inputs& h, const Inputs& row) -> Inputs {
      return {h[0] * sum(row[0])};
    };
    return scan({x.graph().parameter("w", {}, init::zeros())}, {x}, step).last[0];
  };
  for (auto& result : with_own_steps(over_rows))
    check_error([&] { result.get(); }, {"cannot be distributed"});
}

TEST_CASE("ranks fit from sources of their own rows") {
  const auto history = [](Graph g, Index first,
                          Index last) {  // NOLINT(performance-*): it adds nodes.
    const Value x = g.input("x", {batch, 2});
    const Value loss = mean(square(dense(x, 1) - 1));
    const BatchSource source(3, [&](BatchRequest request) {
      return std::vector{
          random_tensor({5, 2}, request.random.bits(), DType::f64).rows(first, last)};
    });
    return fit(compile({x}, {loss}, Sgd{}.minimize(loss)), source, {.epochs = 3}).history;
  };
  const Numbers expected = history(Graph(DType::f64), 0, 5);
  for (auto& result : on_two_ranks(
           [&](const Graph& g, int rank) { return history(g, Index{2} * rank, 2 + 3 * rank); }))
    CHECK(gap(result.get(), expected) < 1e-12);
}

}  // namespace
}  // namespace weft::test
