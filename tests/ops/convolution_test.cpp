#include <weft/graph/kernels/instruction_set.hpp>

#include <algorithm>

#include "support.hpp"

namespace weft::test {
namespace {

struct ConvolutionTrial {
  Shape images;
  Shape filters;
  ConvOptions options;
};

ConvolutionTrial random_convolution(Random& random) {
  const auto from = [&](Index low, Index high) { return low + random.below(high - low + 1); };
  const auto pair = [&](Index low, Index high) {
    return PerAxis{from(low, high), from(low, high)};
  };
  const Index kind = random.below(5);
  const bool is_plain = random.below(2) == 0;
  ConvOptions options{is_plain ? 1 : pair(1, 3), pair(0, 2), pair(0, 2), is_plain ? 1 : pair(1, 2),
                      std::array<Index, 5>{1, 1, 1, from(2, 3), from(2, 40)}.at(kind)};
  const Index channels = kind == 4 ? 1 : from(1, kind == 0 ? 4 : 30);
  const Index outputs = kind == 4 ? 1 : from(1, kind == 1 ? 4 : 70 / options.groups);
  const PerAxis taps = pair(1, 4);
  return {{from(1, 9), from(0, 6) + (taps.height - 1) * options.dilation.height + 1,
           from(0, 6) + (taps.width - 1) * options.dilation.width + 1, channels * options.groups},
          {taps.height, taps.width, channels, outputs * options.groups},
          options};
}

/// The result, and the derivatives of its sum with `adjoint` by the images and by the filters.
std::array<Numbers, 3> by_definition(const ConvolutionTrial& trial, const Numbers& x,
                                     const Numbers& w, const Tensor& adjoint) {
  const auto& [images, filters, options] = trial;
  const Shape& shape = adjoint.shape();
  const Numbers g = adjoint.to_vector<double>();
  std::array sums{Numbers(g.size()), Numbers(x.size()), Numbers(w.size())};
  for (Index y = 0; y < shape.size(); ++y) {
    const Index filter = y % shape[3];
    const Index pixel = y / shape[3];
    for (Index tap = 0; tap < filters[0] * filters[1]; ++tap) {
      const Index row = pixel / shape[2] % shape[1] * options.stride.height +
                        tap / filters[1] * options.dilation.height - options.padding.height;
      const Index column = pixel % shape[2] * options.stride.width +
                           tap % filters[1] * options.dilation.width - options.padding.width;
      if (row < 0 || row >= images[1] || column < 0 || column >= images[2]) continue;
      Index i = ((pixel / shape[2] / shape[1] * images[1] + row) * images[2] + column) * images[3] +
                filter / (shape[3] / options.groups) * filters[2];
      for (Index k = tap * filters[2] * shape[3] + filter; k < (tap + 1) * filters[2] * shape[3];
           k += shape[3]) {
        sums[0][y] += x[i] * w[k];
        sums[1][i] += g[y] * w[k];
        sums[2][k] += g[y] * x[i++];
      }
    }
  }
  return sums;
}

void check_convolution(const ConvolutionTrial& trial, DType dtype) {
  INFO(fmt::format("{} by {} in {}", trial.images, trial.filters, dtype));
  Graph g(dtype);
  const Value x = g.input("x", {batch, g.symbol("height"), trial.images[2], trial.images[3]});
  const Value w = g.input("w", trial.filters);
  const Value y = conv(x, w, trial.options);
  const Value adjoint = g.input("adjoint", y.shape());
  const Inputs slopes = vjp(y, {x, w}, adjoint);
  const Shape shape =
      Sizes{{batch, trial.images[0]}, {g.symbol("height"), trial.images[1]}}.of(y.shape());
  const std::vector feeds{random_tensor(trial.images, 1, dtype),
                          random_tensor(trial.filters, 2, dtype), random_tensor(shape, 3, dtype)};
  const auto program = [&] { return compile({x, w, adjoint}, {y, slopes[0], slopes[1]}); };
  const std::vector<Tensor> results = interpret(program(), feeds);
  const auto expected =
      by_definition(trial, feeds[0].to_vector<double>(), feeds[1].to_vector<double>(), feeds[2]);
  for (std::size_t i = 0; i < 3; ++i)
    CHECK(gap(results[i].to_vector<double>(), expected.at(i)) <
          (dtype == DType::f32 ? 1e-4 : 1e-12));
  for (const std::string& instructions : sets_with_fma())
    with_instruction_set(instructions,
                         [&] { CHECK(std::ranges::equal(program()(feeds), results, same_bits)); });
}

TEST_CASE(
    "convolutions of random layouts follow their definition, with the same bits however they are "
    "run") {
  Random random;
  for (int i = 0; i < 80; ++i)
    check_convolution(random_convolution(random), i % 2 == 0 ? DType::f32 : DType::f64);
  // Large images, whose inner windows are read in place.
  for (int i = 0; i < 12; ++i) {
    ConvolutionTrial trial = random_convolution(random);
    const PerAxis stride = trial.options.stride;
    const Index channels = std::min<Index>(trial.filters[2], 2);
    trial.filters = trial.filters.with(2, channels);
    trial.images = {2, trial.images[1] + 20 * stride.height, trial.images[2] + 20 * stride.width,
                    channels * trial.options.groups};
    check_convolution(trial, DType::f64);
  }
  // Few filters, for which channels become planes.
  for (const DType dtype : {DType::f32, DType::f64}) {
    check_convolution({{3, 19, 30, 3}, {5, 5, 3, 4}, {}}, dtype);
    check_convolution({{2, 9, 37, 2}, {7, 3, 2, 3}, {.padding = {3, 1}, .dilation = {1, 2}}},
                      dtype);
    check_convolution({{2, 11, 40, 9}, {5, 5, 9, 20}, {.padding = 2}}, dtype);
  }
  // The filters' gradient in blocks of images, in tiles of its rows, and over many windows.
  check_convolution({{37, 9, 9, 3}, {3, 3, 3, 5}, {.padding = 1}}, DType::f32);
  check_convolution({{5, 6, 6, 40}, {3, 3, 40, 30}, {.padding = 1}}, DType::f32);
  check_convolution({{1, 100, 95, 2}, {2, 2, 2, 2}, {}}, DType::f32);
}

TEST_CASE("a transposed convolution spreads each input over a window") {
  Graph g;
  const Value x = reshape(vector_in(g, {1, 2}), {1, 2, 1});
  const Value w = reshape(vector_in(g, {1, 10, 100}), {3, 1, 1});
  CHECK(numbers_of(conv_transpose(x, w, {.stride = 2})) == Numbers{1, 10, 102, 20, 200});
  CHECK(numbers_of(conv_transpose(x, w, {.stride = 2, .padding_after = 1})) ==
        Numbers{1, 10, 102, 20});
  CHECK(numbers_of(conv_transpose(x, w, {.stride = 2, .padding = 1, .output_padding = 1})) ==
        Numbers{10, 102, 20, 200});
  CHECK(numbers_of(conv_transpose(x, w, {.stride = 3, .output_padding = 2})) ==
        Numbers{1, 10, 100, 2, 20, 200, 0, 0});
  const Value image = g.input("image", {batch, g.symbol("side"), 5, 4});
  CHECK(conv_transpose2d(image, 6, 4, "up", {.stride = 2, .padding = 1, .groups = 2}).shape() ==
        Shape{batch, 2 * g.symbol("side"), 10, 6});
  CHECK(g.variable("up.weight").shape() == Shape{4 * 4 * 3, 4});
}

TEST_CASE("each form of a convolution has derivatives to second order") {
  const ConvOptions options{.stride = {2, 1}, .padding = {1, 0}, .dilation = {1, 2}, .groups = 2};
  const auto forms = [&](const Inputs& x) {
    return conv_transpose(sin(conv(x[0], x[1], options)), x[1], options);
  };
  check_ok(check_op(forms, {random_tensor({2, 4, 4, 4}, 1, DType::f64),
                            random_tensor({2, 2, 2, 6}, 2, DType::f64)}));
}

TEST_CASE("a convolution keeps NaN to its windows, long sums precise, and takes no rows") {
  Graph g;
  Numbers line(std::size_t{6} * 32, 1);
  line[0] = NAN;
  const Value narrow = g.constant(Tensor::full({3, 32, 2}, 1));
  CHECK(gap(numbers_of(conv(reshape(vector_in(g, line), {1, 6, 32}), narrow)),
            {NAN, NAN, 96, 96, 96, 96, 96, 96}) == 0);

  const Value x = g.input("x", {batch, 1'000'000, 1});
  const Value w = g.parameter("w", Tensor::full({1, 1, 1}, 1));
  const Program slope = compile({x}, {grad(sum(conv(x, w)), w)});
  CHECK(std::abs(slope({Tensor::full({1, 1'000'000, 1}, 0.1)})[0].item() / 1e5 - 1) < 2e-6);
  CHECK(slope({Tensor::zeros({0, 1'000'000, 1})})[0].item() == 0);
}

TEST_CASE("each row's own gradient by the filters holds for any number of rows") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 5, 2});
  const Value w = g.parameter("w", {3, 2, 2}, init::normal(1));
  const Value own = vmap(
      [&](const Inputs& row) { return grad(sum(sin(conv(expand_dims(row[0], 0), w))), w); }, {x});
  const Program program = compile({x}, {sum(own, 0), grad(sum(sin(conv(x, w))), w)});
  for (const Index rows : {0, 1, 6}) {
    const std::vector<Tensor> both = program({random_tensor({rows, 5, 2}, 1, DType::f64)});
    CHECK(gap(both[0], both[1]) < 1e-14);
  }
}

TEST_CASE("a convolution's errors name the remedy") {
  Graph g;
  const Value x = g.input("x", {batch, 3, 8, 8});
  const Value w = g.parameter("w", Tensor::zeros({5, 5, 3, 4}));
  check_error([&] { conv(x, w); }, {"take 3 channels", "must come last"});
  check_error([&] { conv(transpose(x, {0, 2, 3, 1}), w, {.dilation = 2}); },
              {"window of 9", "add padding"});
  check_error([&] { conv(x, w, {.groups = 3}); }, {"3 equal groups"});
  check_error([&] { conv2d(x, 6, 1, "", {.groups = 4}); }, {"4 groups must divide"});
  check_error([&] { conv2d(x, 6, 1, "", {.stride = 0}); }, {"stride cannot be 0"});
  const Value series = g.input("series", {batch, g.symbol("steps"), 1});
  const Program program = compile({series}, {conv1d(series, 2, 5)});
  check_error([&] { program({Tensor::zeros({1, 4, 1})}); }, {"5 taps", "steps = 4"});
}

}  // namespace
}  // namespace weft::test
