#pragma once

#include <weft/graph/op.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace weft {
namespace detail {

/// Computes `count` elements; `pointers` holds the output, then each input.
using ElementLoop = std::function<void(Index count, void* const* pointers)>;
/// The output's derivative by each input, given the inputs and the output.
using SlopeRule = std::function<std::vector<Value>(const Inputs&, const Value&)>;

Value apply_elementwise(std::string name, ElementLoop in_f32, ElementLoop in_f64, SlopeRule slopes,
                        Inputs inputs, std::source_location place);

/// The bits in the widest vectors that Weft's own kernels now use.
int vector_bits();

/// Whole blocks in local arrays are what a compiler vectorises even at -O2. A last, partial block
/// repeats an element, so that the function sees only numbers that it was meant to.
template <class T, class Function, std::size_t... i>
void map_elements(const Function& function, Index count, void* const* pointers) {
  constexpr Index block = 128 / sizeof(T);
  const auto map_block = [&](Index first, auto size) {
    std::array<std::array<T, block>, sizeof...(i)> inputs;
    (std::copy_n(static_cast<const T*>(pointers[i + 1]) + first, Index{size}, inputs[i].begin()),
     ...);
    (std::fill(inputs[i].begin() + size, inputs[i].end(), *static_cast<const T*>(pointers[i + 1])),
     ...);
    std::array<T, block> results;
    for (Index j = 0; j < block; ++j) results[j] = static_cast<T>(function(inputs[i][j]...));
    std::copy_n(results.begin(), Index{size}, static_cast<T*>(pointers[0]) + first);
  };
  Index first = 0;
  for (; first + block <= count; first += block)
    map_block(first, std::integral_constant<Index, block>());
  if (first < count) map_block(first, count - first);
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
  return [function, bits = vector_bits()](Index count, void* const* pointers) {
    const auto loop = [&] { map_elements<T, Function, i...>(function, count, pointers); };
#if defined(__x86_64__) && defined(__GNUC__)
    if (bits == 512) return with_avx512(loop);
    if (bits == 256) return with_avx2(loop);
#endif
    loop();
  };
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
template <class Function, class Slope>
auto elementwise_op(std::string name, Function function, Slope slope) {
  return [name = std::move(name), function, slope](const Traced& first,
                                                   const std::derived_from<Value> auto&... others) {
    constexpr std::make_index_sequence<1 + sizeof...(others)> each;
    return detail::apply_elementwise(name, detail::element_loop<float>(function, each),
                                     detail::element_loop<double>(function, each),
                                     detail::slope_rule(slope, each), {first, others...},
                                     first.place);
  };
}

}  // namespace weft
