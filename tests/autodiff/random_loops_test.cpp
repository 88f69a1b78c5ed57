// Random loops against their unrolled graphs, and random vmaps against loops over their rows.
// WEFT_RANDOM_LOOPS=FIRST,COUNT runs other seeds.

#include <weft/graph/compile/body_plan.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <cstdlib>

#include "ops/cases.hpp"

namespace weft::test {
namespace {

/// A user's op with no rule for vmap. It claims to be slow, so that a few rows are cut into tiles.
struct SlowDouble final : CustomOp<SlowDouble> {
  std::string name() const override { return "slow_double"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Traits traits() const override { return {.elementwise = true, .never_throws = true}; }
  double cost(const Signature& signature) const override { return 500 * signature.elements(); }
  Value gradient(const Backward& at) const override { return apply_op(SlowDouble(), {at.adjoint}); }

  template <class T>
  void compute(Arguments<T> at) const {
    std::ranges::transform(at.input(0).elements, at.output().elements.begin(),
                           [](T x) { return 2 * x; });
  }
};

/// The same graph at each call: a few op cases on some Values, whose results have given shapes.
struct RandomFunction {
  Inputs operator()(const Inputs& arguments, const std::vector<Shape>& shapes) const {
    Growth growth{*this, Random(seed), arguments};
    growth.pool.insert(growth.pool.begin(), captured.begin(), captured.end());
    for (Index count = 1 + growth.random.below(4); count > 0; --count) growth.grow();
    Inputs results;
    for (const Shape& shape : shapes)
      results.push_back(sin(growth.like(shape) + growth.like(shape)));
    return results;
  }

  struct Growth {
    /// Some earlier node, averaged or stretched to a shape.
    Value like(const Shape& shape) {
      Value value = cast(random.below(2) == 0 ? pool.back() : pool[random.below(std::ssize(pool))],
                         DType::f64);
      if (of.is_slow && value.rank() > 1) value = apply_op(SlowDouble(), {value});
      if (value.shape() == shape) return value;
      if (shape.rank() > 1 && value.rank() > 0 && value.shape()[0] == shape[0])
        value = mean(reshape(value, {shape[0], -1}), 1, true);
      if (!broadcasts_to(value.shape(), shape)) value = mean(value);
      return broadcast_to(value + value.graph().constant(random_tensor(shape.with_batch(1),
                                                                       random.bits(), DType::f64)),
                          shape);
    }

    Value sample(Sample kind) {
      const Index n = of.rows;
      const Index m = of.columns;
      switch (kind) {
        case Sample::matrix: return 2 * tanh(like({n, m}));
        case Sample::positive: return 1.25 + 0.75 * sin(like({n, m}));
        case Sample::near_one: return 1 + 0.001 * sin(like({n, m}));
        case Sample::row: return 1.25 + 0.75 * cos(like({m}));
        case Sample::column: return -0.5 - sigmoid(like({n, 1}));
        case Sample::weights: return random.below(4) > 0 ? of.captured[1] : sin(like({m, m + 2}));
        case Sample::prototypes: return transpose(sin(like({m, m + 2})));
        case Sample::definite:
          return 2 * identity_matrix(pool[0].graph(), m, DType::f64) + sigmoid(like({m, m})) / m;
        default: return *std::ranges::find(pool, DType::i32, &Value::dtype);
      }
    }

    void grow() {
      if (random.below(10) == 0) return pool.push_back(inner_loop());
      if (random.below(12) == 0)
        return pool.push_back(with_own_gradient(sample(Sample::matrix), sample(Sample::row)));
      const OpCase* op = nullptr;
      // At a jump, rounding could put the two graphs on different sides.
      const std::array jumping{"sign", "floor", "cast",  "where",     "less", "greater", "arg",
                               "max",  "min",   "equal", "not_equal", "is",   "round",   "ceil",
                               "mod",  "sort",  "top_k", "eigh",      "svd",  "qr"};
      while (op == nullptr || std::ranges::any_of(jumping, [&](const char* start) {
               return op->name.starts_with(start);
             }))
        op = &op_cases()[random.below(std::ssize(op_cases()))];
      Inputs inputs;
      for (const Sample kind : op->samples) inputs.push_back(sample(kind));
      pool.push_back(op->apply(inputs));
    }

    Value inner_loop() {
      const Value weights = like({of.columns});
      const Value start = like({of.rows, of.columns});
      const Value items = like({of.columns, of.columns + 2});
      const auto cell = [&](const Inputs& h, const Inputs& x) -> Inputs {
        return {tanh(h[0] * weights + x[0])};
      };
      if (!of.unrolls) return scan({start}, {transpose(items)}, cell).last[0];
      Inputs h{start};
      for (const Value& item : unstack(items, 1)) h = cell(h, {item});
      return h[0];
    }

    static Value with_own_gradient(const Value& a, const Value& b) {
      return custom_gradient(a * b, {a, b}, [](const Backward& at) {
        return (3 * at.adjoint) * at.inputs[1 - at.input] / 3;
      });
    }

    const RandomFunction& of;
    Random random;
    Inputs pool;
  };

  std::uint64_t seed;
  Index rows;
  Index columns;
  /// A row, and a matrix of weights.
  Inputs captured;
  bool is_slow;
  /// Whether its own loops are written out.
  bool unrolls = false;
};

class Trial {
 public:
  explicit Trial(std::uint64_t seed) : random_(seed), graph_(DType::f64, seed) {
    const bool is_slow = random_.below(2) == 0;
    rows_ = 1 + random_.below(is_slow ? 40 : 4);
    const Index columns = 1 + random_.below(is_slow ? 12 : 4);
    function_ = {random_.bits(),
                 random_.below(2) == 0 ? Index{batch} : rows_,
                 columns,
                 {graph_.parameter("a", {columns}, init::normal(1)),
                  graph_.parameter("w", {columns, columns + 2}, init::normal(1))},
                 is_slow};
    written_out_ = function_;
    written_out_.unrolls = true;
    by_ = function_.captured;
  }

  /// Gives whether the rows went through the steps in tiles.
  bool check_scan() {
    const Index steps = 1 + random_.below(6);
    ScanOptions options{.axis = static_cast<int>(random_.below(2)),
                        .reverse = random_.below(3) == 0,
                        .checkpoint = random_.below(4) == 0};
    const Index rows = function_.rows;
    const Index m = function_.columns;
    const bool is_symbolic = random_.below(2) == 0;
    const Index size = is_symbolic ? Index{graph_.symbol("steps")} : steps;
    sizes_ = {{batch, rows_}, {graph_.symbol("steps"), steps}};
    const auto over_steps = [&](Index count) {
      return options.axis == 0 ? Shape{count, rows} : Shape{rows, count};
    };
    const Inputs sequences{input(join(over_steps(size), {m})), labels(over_steps(size))};
    Inputs first{input({rows, m})};
    if (random_.below(2) == 0)
      first.push_back(input(std::array{Shape{rows, 2}, Shape{m}, Shape{}}.at(random_.below(3))));
    std::vector<Shape> shapes;
    for (const Value& state : first) shapes.push_back(state.shape());
    if (random_.below(4) == 0) {
      options.until = [&,
                       each_row = first.size() == 1 && random_.below(2) == 0](const Inputs& state) {
        return each_row ? mean(state[0], 1) > 0.3 : mean(state[0]) > 0.3;
      };
    }
    const auto step_of = [&](const RandomFunction& function) {
      return [&](Inputs state, const Inputs& item) {
        state.insert(state.begin(), item.rbegin(), item.rend());
        std::swap(state[2], state.back());
        return function(state, shapes);
      };
    };
    const Scan looped = scan(first, sequences, step_of(function_), options);
    const Scan unrolled = unroll(first, sequences, steps, step_of(written_out_), options);
    Inputs actual{looped.last.back()};
    Inputs expected{unrolled.last.back()};
    if (random_.below(2) == 0) {
      actual.push_back(slice(looped.each[0], options.axis, 0, steps));
      expected.push_back(unrolled.each[0]);
    }
    const Program program = compare(actual, expected);
    return std::ranges::any_of(compiler::inside(*program.plan(sizes_)).kernels,
                               [](const compiler::BoundKernel& kernel) {
                                 return kernel.body && kernel.body->tiling.tiles > 1;
                               });
  }

  void check_vmap() {
    const Index count = 1 + random_.below(4);
    const Index size = random_.below(2) == 0 ? Index{graph_.symbol("members")} : count;
    sizes_ = {{batch, rows_}, {graph_.symbol("members"), count}};
    const Index rows = function_.rows;
    const Index m = function_.columns;
    const Inputs mapped{labels({size, rows}), input({size, m, m + 2}), input({size, rows, m})};
    const Value shared = input({rows, m});
    const bool takes_gradient = random_.below(2) == 0;
    const bool has_own_weights = random_.below(2) == 0;
    const auto for_a_row = [&](const RandomFunction& given) {
      return [&](const Inputs& row) {
        RandomFunction function = given;
        if (has_own_weights) function.captured[1] = row[1];
        Inputs results = function({row[0], shared, row[2]}, {{rows, m}, {m}});
        if (takes_gradient) results[1] = grad(sum(results[0]), function.captured[1]);
        return results;
      };
    };
    Inputs actual = vmap(for_a_row(function_), mapped);
    for (Value& result : actual) result = slice(result, 0, 0, count);
    std::array<Inputs, 2> each;
    for (Index i = 0; i < count; ++i) {
      Inputs row;
      for (const Value& all : mapped) row.push_back(squeeze(slice(all, 0, i, i + 1), 0));
      const Inputs results = for_a_row(written_out_)(row);
      each[0].push_back(results[0]);
      each[1].push_back(results[1]);
    }
    compare(actual, {stack(each[0]), stack(each[1])});
  }

 private:
  Value input(const Shape& shape) {
    feeds_.push_back(random_tensor(sizes_.of(shape), random_.bits(), DType::f64));
    return by_.emplace_back(
        inputs_.emplace_back(graph_.input(fmt::format("x{}", feeds_.size()), shape)));
  }

  Value labels(const Shape& shape) {
    const Shape exact = sizes_.of(shape);
    feeds_.push_back(
        random_labels(exact.size(), function_.columns, random_.bits()).reshaped(exact));
    return inputs_.emplace_back(graph_.input("labels", shape, DType::i32));
  }

  static Scan unroll(Inputs state, const Inputs& sequences, Index steps, const ScanBody& body,
                     const ScanOptions& options) {
    Inputs firsts(steps);
    for (Index turn = 0; turn < steps; ++turn) {
      const Index t = options.reverse ? steps - 1 - turn : turn;
      Inputs items;
      for (const Value& all : sequences)
        items.push_back(squeeze(slice(all, options.axis, t, t + 1), options.axis));
      Inputs next = body(state, items);
      for (std::size_t i = 0; i < next.size() && options.until; ++i) {
        const Value ended = options.until(state);
        next[i] = where(ended.rank() > 0 ? expand_dims(ended, 1) : ended, state[i], next[i]);
      }
      state = next;
      firsts[t] = state[0];
    }
    return {state, {stack(firsts, options.axis)}};
  }

  /// The values, then the gradient of a function of them, and then that of a function of that.
  Inputs to_second_order(Inputs values) {
    Inputs latest = values;
    for (int order = 1; order <= 2; ++order) {
      // Its curvature fades, so it does not magnify the rounding of a huge gradient.
      Value total = graph_.constant(0);
      for (const Value& value : latest) total = total + sum(sqrt(1 + square(value + 0.5)));
      latest = grad(total, by_);
      values.insert(values.end(), latest.begin(), latest.end());
    }
    return values;
  }

  Program compare(const Inputs& actual, const Inputs& expected) {
    Program program = compile(inputs_, to_second_order(actual));
    const std::vector<Tensor> results = program(feeds_);
    const std::vector<Tensor> wanted =
        compile(inputs_, to_second_order(expected), {}, {.generate_code = false})(feeds_);
    for (std::size_t i = 0; i < results.size(); ++i) {
      INFO("result ", i);
      CHECK(gap(results[i], wanted[i]) < 1e-7);
    }
    CHECK(std::ranges::equal(results, interpret(program, feeds_), same_bits));
    for (const int threads : {1, 3})
      with_threads(threads,
                   [&] { CHECK(std::ranges::equal(program(feeds_), results, identical)); });
    return program;
  }

  Random random_;
  Graph graph_;
  Index rows_ = 0;
  Sizes sizes_;
  RandomFunction function_;
  RandomFunction written_out_;
  Inputs inputs_;
  std::vector<Tensor> feeds_;
  /// What gradients are taken by.
  Inputs by_;
};

std::pair<Index, Index> seeds_to_try() {
  const char* given = std::getenv("WEFT_RANDOM_LOOPS");
  const std::vector<Index> range =
      whole_numbers(0, 1'000'000'000).parse(given != nullptr ? given : "0,200").value();
  return {range.at(0), range[0] + range.at(1)};
}

TEST_CASE("random loops equal their unrolled graphs to second order, on any number of threads") {
  const auto [first, last] = seeds_to_try();
  Index in_tiles = 0;
  for (Index seed = first; seed < last; ++seed) {
    INFO(seed);
    in_tiles += Trial(seed).check_scan() ? 1 : 0;
  }
  CHECK(in_tiles >= (last - first) / 20);
}

TEST_CASE("random vmaps equal a loop over their rows to second order, on any number of threads") {
  const auto [first, last] = seeds_to_try();
  for (Index seed = first; seed < last; ++seed) {
    INFO(seed);
    Trial(seed).check_vmap();
  }
}

}  // namespace
}  // namespace weft::test
