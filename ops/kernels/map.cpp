#include <weft/ops/kernels/map.hpp>

#include <string_view>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/kernels/map.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/kernels/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// One operand's elements in the current row.
template <class T, bool repeated>
class Source {
 public:
  HWY_INLINE explicit Source(const T* row) : row_(row), first_(splat(repeated ? *row : T{})) {}

  [[nodiscard]] HWY_INLINE Vector<T> at(Index column) const {
    return repeated ? first_ : load(row_ + column);
  }
  [[nodiscard]] HWY_INLINE Vector<T> at(Index column, const Part<T>& part) const {
    return repeated ? first_ : part.load(row_ + column);
  }

 private:
  const T* row_;
  Vector<T> first_;
};

template <class T, class Formula, class... Sources>
HWY_INLINE void map_vectors(T* output, Index end, const Sources&... sources) {
  for (Index column = 0; column < end; column += lanes<T>)
    store(Formula()(sources.at(column)...), output + column);
}

template <class T, class Formula, unsigned repeated, std::size_t... i>
HWY_FLATTEN void map(const MapLayout& shared, void* const* pointers) {
  // Local copies, since the compiler must assume that a vector store changes anything else.
  const Index rows = shared.rows;
  const Index columns = shared.columns;
  const std::array steps{shared.row_steps[i]...};
  const std::array inputs{static_cast<const T*>(pointers[i + 1])...};
  T* output = static_cast<T*>(pointers[0]);
  const Index end = columns - columns % lanes<T>;
  for (Index row = 0; row < rows && end > 0; ++row) {
    map_vectors<T, Formula>(output + row * columns, end, Source < T,
                            (repeated >> i & 1U) != 0 > (inputs[i] + row * steps[i])...);
  }
  // The ends of the rows come last. In place, each would make the next row's first load wait for
  // it.
  const Part<T> rest(columns - end);
  for (Index row = 0; row < rows && end < columns; ++row) {
    rest.store(Formula()(Source < T,
                         (repeated >> i & 1U) != 0 > (inputs[i] + row * steps[i]).at(end, rest)...),
               output + row * columns + end);
  }
}

/// MapKernel::repeated from a letter for each operand: 's' for a scalar, 'v' for a vector.
consteval unsigned pattern(std::string_view letters) {
  unsigned bits = 0;
  for (std::size_t i = 0; i < letters.size(); ++i) bits |= letters[i] == 's' ? 1U << i : 0U;
  return bits;
}

/// Adds the loops of formulas with `arity` operands of type T to a list.
template <class T, std::size_t arity>
class Loops {
 public:
  explicit Loops(std::vector<MapKernel>& list) : list_(&list) {}

  /// For these patterns of repeated operands.
  template <unsigned... patterns, class Formula>
  void some(const char* text, Formula /*formula*/) const {
    (add<Formula, patterns>(text, std::make_index_sequence<arity>()), ...);
  }

  /// For every pattern in which some operand varies.
  template <class Formula>
  void each(const char* text, Formula formula) const {
    if constexpr (arity == 1) some<0>(text, formula);
    if constexpr (arity == 2) some<0, 1, 2>(text, formula);
    if constexpr (arity == 3) some<0, 1, 2, 3, 4, 5, 6>(text, formula);
  }

 private:
  template <class Formula, unsigned repeated, std::size_t... i>
  void add(const char* text, std::index_sequence<i...> /*operands*/) const {
    append(text, repeated, &map<T, Formula, repeated, i...>);
  }
  HWY_NOINLINE void append(const char* text, unsigned repeated, MapFunction function) const {
    list_->push_back({text, dtype_of<T>, repeated, function});
  }

  std::vector<MapKernel>* list_;
};

template <class T>
void add_arithmetic(std::vector<MapKernel>& list) {
  using V = Vector<T>;
  const Loops<T, 1> unary(list);
  unary.template some<0, 1>("broadcast_to(_)", [](auto a) { return a; });
  unary.each("negate(_)", [](auto a) { return hn::Neg(a); });
  unary.each("abs(_)", [](auto a) { return hn::Abs(a); });
  unary.each("sign(_)", [](auto a) { return sign(a); });
  unary.each("square(_)", [](auto a) { return a * a; });

  const Loops<T, 2> binary(list);
  binary.each("add(_,_)", [](auto a, auto b) { return a + b; });
  binary.each("subtract(_,_)", [](auto a, auto b) { return a - b; });
  binary.each("multiply(_,_)", [](auto a, auto b) { return a * b; });
  binary.each("maximum(_,_)", [](auto a, auto b) { return maximum(a, b); });
  binary.each("minimum(_,_)", [](auto a, auto b) { return minimum(a, b); });
  binary.each("equal(_,_)", [](auto a, auto b) { return indicator<V>(a == b); });
  binary.each("less(_,_)", [](auto a, auto b) { return indicator<V>(a < b); });
  binary.each("less_equal(_,_)",
              [](auto a, auto b) { return indicator<V>(hn::Or(a < b, a == b)); });
  binary.each("keep(_,_)", [](auto a, auto mask) { return keep(a, mask); });

  const Loops<T, 3> ternary(list);
  ternary.each("clip(_,_,_)", [](auto x, auto low, auto high) { return clip(x, low, high); });
  ternary.each("where(_,_,_)", [](auto condition, auto a, auto b) {
    return hn::IfThenElse(condition == all<V>(0), b, a);
  });
}

template <class T>
void add_functions(std::vector<MapKernel>& list) {
  const Loops<T, 1> unary(list);
  unary.each("exp(_)", [](auto a) { return exp(a); });
  unary.each("expm1(_)", [](auto a) { return expm1(a); });
  unary.each("log(_)", [](auto a) { return log(a); });
  unary.each("log1p(_)", [](auto a) { return log1p(a); });
  unary.each("sqrt(_)", [](auto a) { return hn::Sqrt(a); });
  unary.each("floor(_)", [](auto a) { return hn::Floor(a); });
  unary.each("sin(_)", [](auto a) { return sin(a); });
  unary.each("cos(_)", [](auto a) { return cos(a); });
  unary.each("tanh(_)", [](auto a) { return tanh(a); });
  unary.each("sigmoid(_)", [](auto a) { return sigmoid(a); });
  unary.each("relu(_)", [](auto a) { return relu(a); });
  unary.each("softplus(_)", [](auto a) { return softplus(a); });

  const Loops<T, 2> binary(list);
  binary.each("divide(_,_)", [](auto a, auto b) { return a / b; });
  binary.each("pow(_,_)", [](auto a, auto b) { return pow(a, b); });
  binary.each("finite_unless(_,_)",
              [](auto x, auto mask) { return hn::IfThenElse(hn::IsFinite(x), x, keep(x, mask)); });
  binary.each("weigh(_,_)", [](auto x, auto weight) { return keep(x * weight, weight); });

  const Loops<T, 3> ternary(list);
  ternary.each("tanh_slope(_,_,_)", [](auto g, auto y, auto x) { return g * tanh_slope(y, x); });
  ternary.each("sigmoid_slope(_,_,_)",
               [](auto g, auto y, auto x) { return g * sigmoid_slope(y, x); });
}

/// Pairs of ops that often meet. Fusion grows a formula op by op, so a longer one is reached only
/// if its parts are listed too.
template <class T>
void add_pairs(std::vector<MapKernel>& list) {
  const Loops<T, 2> two(list);
  two.each("relu(add(_,_))", [](auto a, auto b) { return relu(a + b); });
  two.each("tanh(add(_,_))", [](auto a, auto b) { return tanh(a + b); });
  two.each("sigmoid(add(_,_))", [](auto a, auto b) { return sigmoid(a + b); });
  two.each("exp(subtract(_,_))", [](auto a, auto b) { return exp(a - b); });
  two.each("exp(multiply(_,_))", [](auto a, auto b) { return exp(a * b); });
  two.each("square(subtract(_,_))", [](auto a, auto b) { return (a - b) * (a - b); });
  two.each("multiply(_,square(_))", [](auto a, auto b) { return a * (b * b); });
  two.each("add(sqrt(_),_)", [](auto a, auto b) { return hn::Sqrt(a) + b; });

  const Loops<T, 3> three(list);
  three.template some<pattern("vvv"), pattern("svs"), pattern("vvs")>(
      "keep(multiply(_,_),_)", [](auto a, auto b, auto mask) { return keep(a * b, mask); });
  three.each("add(multiply(_,_),_)", [](auto a, auto b, auto c) { return a * b + c; });
  three.each("add(_,multiply(_,_))", [](auto a, auto b, auto c) { return a + b * c; });
  three.each("subtract(_,multiply(_,_))", [](auto a, auto b, auto c) { return a - b * c; });
  three.each("multiply(_,subtract(_,_))", [](auto a, auto b, auto c) { return a * (b - c); });
  three.each("multiply(_,multiply(_,_))", [](auto a, auto b, auto c) { return a * (b * c); });
}

/// What update rules are made of: blends, steps along an outer product or towards a point, and
/// steps scaled by a root mean square.
template <class T>
void add_steps(std::vector<MapKernel>& list) {
  const Loops<T, 4> four(list);
  four.template some<pattern("svsv"), pattern("vvvv")>(
      "add(multiply(_,_),multiply(_,_))",
      [](auto a, auto x, auto b, auto y) { return a * x + b * y; });
  four.template some<pattern("svsv"), pattern("vvvv")>(
      "subtract(multiply(_,_),multiply(_,_))",
      [](auto a, auto x, auto b, auto y) { return a * x - b * y; });
  four.template some<pattern("svsv")>(
      "add(multiply(_,_),multiply(_,square(_)))",
      [](auto a, auto x, auto b, auto y) { return a * x + b * (y * y); });
  four.template some<pattern("vssv")>(
      "subtract(_,multiply(_,multiply(_,_)))",
      [](auto w, auto rate, auto a, auto b) { return w - rate * (a * b); });
  four.template some<pattern("vsvv"), pattern("vvsv")>(
      "add(_,multiply(_,subtract(_,_)))",
      [](auto w, auto rate, auto a, auto b) { return w + rate * (a - b); });

  // The same blends, of a gradient that is kept in bounds.
  four.template some<pattern("svss")>(
      "multiply(_,clip(_,_,_))",
      [](auto b, auto y, auto low, auto high) { return b * clip(y, low, high); });
  Loops<T, 6>(list).template some<pattern("svsvss")>(
      "add(multiply(_,_),multiply(_,clip(_,_,_)))",
      [](auto a, auto x, auto b, auto y, auto low, auto high) {
        return a * x + b * clip(y, low, high);
      });
  Loops<T, 2>(list).template some<pattern("sv")>(
      "minimum(_,square(_))", [](auto high, auto y) { return minimum(high, y * y); });
  Loops<T, 3>(list).template some<pattern("ssv")>(
      "multiply(_,minimum(_,square(_)))",
      [](auto b, auto high, auto y) { return b * minimum(high, y * y); });
  Loops<T, 5>(list).template some<pattern("svssv")>(
      "add(multiply(_,_),multiply(_,minimum(_,square(_))))",
      [](auto a, auto x, auto b, auto high, auto y) { return a * x + b * minimum(high, y * y); });

  Loops<T, 3>(list).template some<pattern("vvs")>(
      "divide(_,add(sqrt(_),_))", [](auto m, auto v, auto e) { return m / (hn::Sqrt(v) + e); });
  four.template some<pattern("svvs")>(
      "multiply(_,divide(_,add(sqrt(_),_)))",
      [](auto rate, auto m, auto v, auto e) { return rate * (m / (hn::Sqrt(v) + e)); });
  Loops<T, 5>(list).template some<pattern("vsvvs")>(
      "subtract(_,multiply(_,divide(_,add(sqrt(_),_))))",
      [](auto w, auto rate, auto m, auto v, auto e) { return w - rate * (m / (hn::Sqrt(v) + e)); });
  Loops<T, 6>(list).template some<pattern("svsvvs")>(
      "add(multiply(_,_),multiply(_,divide(_,add(sqrt(_),_))))",
      [](auto decay, auto w, auto rate, auto m, auto v, auto e) {
        return decay * w + rate * (m / (hn::Sqrt(v) + e));
      });
  Loops<T, 7>(list).template some<pattern("vsvsvvs")>(
      "subtract(_,add(multiply(_,_),multiply(_,divide(_,add(sqrt(_),_)))))",
      [](auto from, auto decay, auto w, auto rate, auto m, auto v, auto e) {
        return from - (decay * w + rate * (m / (hn::Sqrt(v) + e)));
      });
}

template <class T>
void add_float_formulas(std::vector<MapKernel>& list) {
  add_arithmetic<T>(list);
  add_functions<T>(list);
  add_pairs<T>(list);
  add_steps<T>(list);
}

std::vector<MapKernel> list_kernels() {
  std::vector<MapKernel> list;
  add_float_formulas<float>(list);
  add_float_formulas<double>(list);
  add_arithmetic<std::int32_t>(list);
  return list;
}

const std::vector<MapKernel>* listed_kernels() {
  static const std::vector<MapKernel> list = list_kernels();
  return &list;
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(listed_kernels);

const std::vector<MapKernel>& map_kernels() { return *HWY_DYNAMIC_DISPATCH(listed_kernels)(); }

}  // namespace weft
#endif
