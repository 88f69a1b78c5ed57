#pragma once

#include <weft/graph/op.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace weft {
namespace detail {

/// Computes `count` elements; `pointers` holds the output, then each input. Bit i of `repeated` is
/// set if input i is one number for all of them.
using ElementLoop = std::function<void(Index count, void* const* pointers, std::uint64_t repeated)>;
/// The output's derivative by each input, given the inputs and the output.
using SlopeRule = std::function<std::vector<Value>(const Inputs&, const Value&)>;

struct ElementwiseRule {
  std::string name;
  ElementLoop in_f32;
  ElementLoop in_f64;
  SlopeRule slopes;
  bool never_throws;
};

Value apply_elementwise(ElementwiseRule rule, Inputs inputs, std::source_location place);

/// The bits in the widest vectors that Weft's own kernels now use.
int vector_bits();

/// A loop of fixed length into a local array is what a compiler vectorises
/// even at -O2. A last, partial block repeats an element, so that the function sees only numbers
/// that it was meant to.
template <class T, class Function, std::size_t... i>
void map_elements(const Function& function, Index count, void* const* pointers,
                  std::uint64_t repeated) {
  constexpr Index block = 128 / sizeof(T);
  const auto map_block = [&](T* to, auto size, const std::array<const T*, sizeof...(i)>& from) {
    std::array<T, block> results;
    for (Index j = 0; j < block; ++j) results[j] = static_cast<T>(function(from[i][j]...));
    std::copy_n(results.begin(), Index{size}, to);
  };
  std::array<std::array<T, block>, sizeof...(i)> spare;
  (spare[i].fill(*static_cast<const T*>(pointers[i + 1])), ...);
  const std::array<Index, sizeof...(i)> steps{((repeated >> i & 1U) != 0 ? 0 : block)...};
  std::array<const T*, sizeof...(i)> from{
      (steps[i] == 0 ? spare[i].data() : static_cast<const T*>(pointers[i + 1]))...};
  T* to = static_cast<T*>(pointers[0]);
  for (; count >= block; count -= block, to += block) {
    map_block(to, std::integral_constant<Index, block>(), from);
    ((from[i] += steps[i]), ...);
  }
  if (count == 0) return;
  (std::copy_n(from[i], std::min(count, steps[i]), spare[i].begin()), ...);
  map_block(to, count, {spare[i].data()...});
}

#if defined(__x86_64__) && defined(__GNUC__)
template <class Loop>
[[gnu::flatten, gnu::target("avx2,fma")]] void with_avx2(const Loop& loop) {
  loop();
}
template <class Loop>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma")]] void with_avx512(
    const Loop& loop) {
  loop();
}
#endif

template <class T, class Function, std::size_t... i>
ElementLoop element_loop(const Function& function, std::index_sequence<i...> /*inputs*/) {
  return [function, bits = vector_bits()](Index count, void* const* pointers,
                                          std::uint64_t repeated) {
    const auto loop = [&] { map_elements<T, Function, i...>(function, count, pointers, repeated); };
#if defined(__x86_64__) && defined(__GNUC__)
    if (bits == 512) return with_avx512(loop);
    if (bits == 256) return with_avx2(loop);
#endif
    loop();
  };
}

template <class T, class Function, std::size_t... i>
constexpr bool never_throws(std::index_sequence<i...> /*inputs*/) {
  return std::is_nothrow_invocable_v<const Function&, decltype(static_cast<void>(i), T())...>;
}

template <class Slope, std::size_t... i>
SlopeRule slope_rule(const Slope& slope, std::index_sequence<i...> /*inputs*/) {
  return [slope](const Inputs& inputs, const Value& output) {
    static_assert(std::invocable<const Slope&, decltype(inputs[i])..., const Value&>,
                  "the slope of an elementwise op takes each input and then the output");
    const std::array<Value, sizeof...(i)> slopes{slope(inputs[i]..., output)};
    return std::vector<Value>(slopes.begin(), slopes.end());
  };
}

}  // namespace detail

/// Makes an elementwise op, as a function of one or more Values that broadcast.
///
/// `function` maps a number from each input to a number, in float and in double. `slope` is given
/// the input Values and then the output, and builds d output / d input: a Value, or for several
/// inputs a std::array of them. It must not capture a Value, or the graph would own itself.
///
/// As an update it writes straight into its variable. Unless `function` is `noexcept`, the old
/// value is backed up first, so that an exception can leave it unchanged.
template <class Function, class Slope>
auto elementwise_op(std::string name, Function function, Slope slope) {
  return [name = std::move(name), function, slope](const Traced& first,
                                                   const std::derived_from<Value> auto&... others) {
    constexpr std::make_index_sequence<1 + sizeof...(others)> each;
    static_assert(sizeof...(others) < 64, "an elementwise op takes at most 64 inputs");
    return detail::apply_elementwise(
        {name, detail::element_loop<float>(function, each),
         detail::element_loop<double>(function, each), detail::slope_rule(slope, each),
         detail::never_throws<float, Function>(each) &&
             detail::never_throws<double, Function>(each)},
        {first, others...}, first.place);
  };
}

}  // namespace weft
