// A curve fit, which has no matrix product: all of its time goes into elementwise formulas and
// sums.

#include "bench.hpp"

namespace weft::bench {
namespace {

/// A bell with heavy tails: a Gaussian and a share of 1 / sqrt(1 + z^2).
Value peak(const Value& x, const Value& height, const Value& centre, const Value& width,
           const Value& tail) {
  const Value z = (x - centre) / width;
  return height * (exp(-0.5 * square(z)) + tail / sqrt(1 + square(z)));
}

/// The sum of the peaks, written with a column for each or as a loop over them.
Value curve(const Value& x, const Inputs& parameters, bool as_a_loop) {
  const auto& [heights, centres, widths, tails] =
      std::tie(parameters[0], parameters[1], parameters[2], parameters[3]);
  if (!as_a_loop) return sum(peak(expand_dims(x, 1), heights, centres, widths, tails), 1);
  Value total;
  for (Index i = 0; i < heights.shape()[0]; ++i) {
    const auto own = [&](const Value& all) { return slice(all, 0, i, i + 1); };
    const Value one = peak(x, own(heights), own(centres), own(widths), own(tails));
    total = total.empty() ? one : total + one;
  }
  return total;
}

}  // namespace

Figures time_peaks(const Words& words) {
  const Index points = std::stol(words.at(1));
  const Index peaks = std::stol(words.at(2));
  Random random;
  const Tensor xs = init::uniform(0, 10)({points}, random).cast(DType::f64);
  const Tensor ys = init::uniform(0, 2)({points}, random).cast(DType::f64);

  Graph g(DType::f64);
  const Value x = g.input("x", {batch});
  const Value y = g.input("y", {batch});
  // With a curve far above the points, descent is unstable, and no two programs end alike.
  const double height = 4.0 / static_cast<double>(peaks);
  const Inputs parameters{g.parameter("height", {peaks}, init::uniform(height, 2 * height)),
                          g.parameter("centre", {peaks}, init::uniform(0, 10)),
                          g.parameter("width", {peaks}, init::uniform(0.5, 1)),
                          g.parameter("tail", {peaks}, init::uniform(0.1, 0.5))};
  return time_descent(words.at(0) + "/peaks.safetensors", {x, y}, {xs, ys}, [&] {
    return mean(square(curve(x, parameters, words.back() == "loop") - y));
  });
}

}  // namespace weft::bench
