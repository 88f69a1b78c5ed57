#include "random_formula.hpp"

#include <weft/graph/memory.hpp>
#include <weft/graph/node.hpp>
#include <weft/ops/variants.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace weft::test {
namespace {

using Unary = Value (*)(const Value&);
using Binary = Value (*)(const Value&, const Value&);
#define WEFT_OF_X(formula) +[](const Value& x) -> Value { return formula; }
#define WEFT_OF_A_B(formula) +[](const Value& a, const Value& b) -> Value { return formula; }

// The first few of each take integers too.
constexpr Index unary_of_integers = 4;
const std::vector<Unary> unary_functions{WEFT_OF_X(-x),
                                         WEFT_OF_X(abs(x)),
                                         WEFT_OF_X(sign(x)),
                                         WEFT_OF_X(square(x)),
                                         WEFT_OF_X(exp(x)),
                                         WEFT_OF_X(expm1(x)),
                                         WEFT_OF_X(log(abs(x))),
                                         WEFT_OF_X(log1p(x)),
                                         WEFT_OF_X(sqrt(abs(x))),
                                         WEFT_OF_X(floor(3 * x)),
                                         WEFT_OF_X(sin(x)),
                                         WEFT_OF_X(cos(20'000 * x)),
                                         WEFT_OF_X(erf(x)),
                                         WEFT_OF_X(erfc(x)),
                                         WEFT_OF_X(round(3 * x)),
                                         WEFT_OF_X(atan(x)),
                                         WEFT_OF_X(acos(x / 2)),
                                         WEFT_OF_X(lgamma(x + 2.9)),
                                         WEFT_OF_X(digamma(x + 2.9)),
                                         WEFT_OF_X(polygamma(1, x + 2.9)),
                                         tanh,
                                         sigmoid,
                                         relu,
                                         softplus,
                                         gelu,
                                         silu};
constexpr Index binary_of_integers = 10;
const std::vector<Binary> binary_functions{WEFT_OF_A_B(a + b),
                                           WEFT_OF_A_B(a - b),
                                           WEFT_OF_A_B(a* b),
                                           WEFT_OF_A_B(maximum(a, b)),
                                           WEFT_OF_A_B(minimum(a, b)),
                                           WEFT_OF_A_B(cast_like(a < b, a)),
                                           WEFT_OF_A_B(cast_like(a >= b, a)),
                                           WEFT_OF_A_B(keep(a, a != b)),
                                           WEFT_OF_A_B(where(a > 0, b, a)),
                                           WEFT_OF_A_B(clip(a, -b, abs(b))),
                                           WEFT_OF_A_B(a / b),
                                           WEFT_OF_A_B(a + b),
                                           WEFT_OF_A_B(a* b),
                                           WEFT_OF_A_B(0.3 * a - b),
                                           WEFT_OF_A_B(pow(abs(a), b)),
                                           WEFT_OF_A_B(atan2(a, b)),
                                           WEFT_OF_A_B(mod(a, b)),
                                           WEFT_OF_A_B(logaddexp(a, b)),
                                           WEFT_OF_A_B(deviance(abs(a), abs(b))),
                                           WEFT_OF_A_B(weigh(a, relu(b))),
                                           WEFT_OF_A_B(finite_unless(a, relu(b)))};
#undef WEFT_OF_X
#undef WEFT_OF_A_B

class FormulaBuilder {
 public:
  FormulaBuilder(std::uint64_t seed, GuardedMemory& memory, RandomFormula& result)
      : random_(seed),
        memory_(memory),
        result_(result),
        graph_(one_in(2) ? DType::f32 : DType::f64) {
    shape_ = draw_shape();
    has_specials_ = one_in(3);
    is_elementwise_ = one_in(3);
    pool_.push_back(leaf(shape_, graph_.dtype()));
    // Many results that are all read at the end do not fit in the registers.
    const bool spills = shape_.size() < 2000 && one_in(12);
    for (Index count = spills ? 40 + random_.below(40) : 1 + random_.below(10); count > 0; --count)
      grow();
    if (spills) pool_.push_back(sum_of_all());
    finish();
  }

 private:
  bool one_in(Index count) { return random_.below(count) == 0; }

  template <class T>
  const T& any_of(const std::vector<T>& items, Index count = 0) {
    return items[random_.below(count > 0 ? count : std::ssize(items))];
  }

  /// Rows of every length up to four vectors and more; now and then enough of them for sums in
  /// blocks, or rows that are as long.
  Shape draw_shape() {
    const Index columns = 1 + random_.below(one_in(3) ? 9 : 70);
    if (one_in(40))
      return one_in(2) ? Shape{1025 + random_.below(3000)}
                       : Shape{1025 + random_.below(600), columns / 2 + 1};
    if (one_in(40)) return {1 + random_.below(3), 200 + random_.below(1600)};
    if (one_in(20)) {
      const Shape rows{33 + random_.below(990)};
      return join(rows, one_in(2) ? Shape{2 + random_.below(16)} : Shape{4, 2 + random_.below(4)});
    }
    Shape shape{columns};
    for (Index rank = random_.below(4); rank > 0; --rank)
      shape = join({1 + random_.below(shape.rank() == 1 && one_in(2) ? 40 : 4)}, shape);
    return shape;
  }

  Tensor draw(const Shape& shape, DType dtype) {
    const auto full_nan = std::bit_cast<double>(~std::uint64_t{0});
    const Numbers specials{0,         -0.0, 1,      -1, NAN, full_nan, INFINITY,
                           -INFINITY, 1e30, -1e-30, 90, -90, 50'000,   7};
    Tensor tensor = memory_.take({shape, dtype}, !one_in(4));
    dispatch(dtype, [&]<class T>(T) {
      for (T& element : tensor.elements<T>()) {
        const bool is_special = is_float(dtype) && has_specials_ && one_in(30);
        element = static_cast<T>(is_special ? any_of(specials) : random_.uniform(-3, 3));
      }
    });
    return tensor;
  }

  Value leaf(const Shape& shape, DType dtype) {
    if (one_in(2)) {
      result_.variables.push_back(draw(shape, dtype));
      return variables_.emplace_back(graph_.append({.kind = Node::Kind::state,
                                                    .type = {shape, dtype},
                                                    .name = graph_.unused_name("v"),
                                                    .data = result_.variables.back()}));
    }
    // Two inputs may be fed one tensor.
    const bool is_twin =
        !result_.feeds.empty() && result_.feeds.back().type() == Type{shape, dtype} && one_in(2);
    result_.feeds.push_back(is_twin ? result_.feeds.back() : draw(shape, dtype));
    return inputs_.emplace_back(graph_.input("x", shape, dtype));
  }

  /// Sums of integers could throw, and their squares could overflow, so they are kept small.
  Value in_type(const Value& x, DType dtype) {
    if (is_float(dtype) || !is_float(x.dtype())) return cast(x, dtype);
    return unchecked_cast(clip(finite_unless(x, graph_.constant(0, x.dtype())), -9, 9), dtype);
  }

  Value recent() { return one_in(2) ? pool_.back() : any_of(pool_); }

  /// An earlier node or a new leaf that broadcasts to the shape of `x`, along any of its axes.
  Value partner_for(const Value& x) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      if (const Value other = any_of(pool_); broadcasts_to(other.shape(), x.shape()) && !one_in(4))
        return in_type(other, x.dtype());
    }
    if (one_in(6)) return graph_.constant(static_cast<double>(random_.below(5) - 2), x.dtype());
    Shape shape =
        one_in(2) ? x.shape() : x.shape().axes(static_cast<int>(random_.below(x.rank() + 1)));
    for (int axis = 0; axis < shape.rank(); ++axis) shape = one_in(4) ? shape.with(axis, 1) : shape;
    return leaf(shape, x.dtype());
  }

  Value elementwise() {
    const Value x = recent();
    const bool is_whole = !is_float(x.dtype());
    if (one_in(12) || (is_whole && one_in(2)))
      return in_type(x, any_of<DType>({DType::f32, DType::f64, DType::i32}));
    Value result =
        one_in(3) ? any_of(unary_functions, is_whole ? unary_of_integers : 0)(x) : Value();
    if (result.empty()) {
      const Binary function = any_of(binary_functions, is_whole ? binary_of_integers : 0);
      const Value other = partner_for(x);
      result = one_in(2) ? function(x, other) : function(other, x);
    }
    return is_whole ? clip(result, -99, 99) : result;
  }

  Value labels_for(const Value& logits) {
    const Shape shape = logits.shape().axes(0, logits.rank() - 1);
    Tensor labels = memory_.take({shape, DType::i32}, true);
    for (std::int32_t& label : labels.elements<std::int32_t>())
      label = static_cast<std::int32_t>(random_.below(logits.shape()[-1]));
    result_.feeds.push_back(labels);
    return inputs_.emplace_back(graph_.input("labels", shape, DType::i32));
  }

  Value folded(const Value& x, int axis) {
    switch (random_.below(11)) {
      case 0: return sum(x);
      case 1: return max(x, axis, true);
      case 2: return min(x, axis);
      case 3: return one_in(2) ? argmax(x, -1, true) : argmin(x, axis, true);
      case 4: return one_in(2) ? softmax(x) : log_softmax(x);
      case 5: return logsumexp(x, axis, true);
      case 6: return cross_entropy(x, labels_for(x));
      case 7: return sum(x, 0);
      case 8: return sum_to(x, x.shape().axes(axis));
      default: return sum(x, axis, true);
    }
  }

  Value moved(const Value& x, int axis) {
    const Index size = x.shape()[axis];
    const Index first = random_.below(size);
    switch (random_.below(7)) {
      case 0: return slice(x, axis, first, first + 1 + random_.below(size - first));
      case 1: return pad(x, axis, random_.below(3), random_.below(3));
      case 2:
        return concatenate({slice(x, axis, first, size), broadcast_to(partner_for(x), x.shape())},
                           axis);
      case 3: return x.rank() < 4 ? stack({x, -x}, one_in(2) ? -1 : axis) : reshape(x, {-1});
      case 4: return reshape(x, one_in(2) ? Shape{size, -1} : Shape{-1, size});
      case 5: {
        const Value windows = unfold(x, axis, std::min<Index>(first + 1, 4), 1 + random_.below(3));
        return x.rank() < 4 && one_in(2) ? windows : max(windows, axis + 1);
      }
      default: return transpose(x);
    }
  }

  Value multiplied(const Value& x) {
    const Index depth = x.shape()[-1];
    const Index columns = 1 + random_.below(depth > 100 || x.shape().size() > 2000 ? 3 : 40);
    switch (random_.below(4)) {
      case 0: return matmul(x, transpose(leaf({columns, depth}, x.dtype())));
      case 1: return squared_distance(x, leaf({columns, depth}, x.dtype()));
      default: return matmul(x, leaf({depth, columns}, x.dtype()));
    }
  }

  void grow() {
    const Value x = recent();
    if (is_elementwise_ || x.rank() == 0 || !is_float(x.dtype()) || x.shape().size() > 40'000 ||
        !one_in(3))
      return pool_.push_back(elementwise());
    const int axis = one_in(2) ? x.rank() - 1 : static_cast<int>(random_.below(x.rank()));
    const Index choice = random_.below(5);
    pool_.push_back(choice < 2 ? folded(x, axis) : choice < 4 ? moved(x, axis) : multiplied(x));
  }

  Value sum_of_all() {
    Value total = cast(pool_[0], graph_.dtype());
    for (auto node = pool_.rbegin(); node != pool_.rend(); ++node) {
      if (broadcasts_to(node->shape(), shape_)) total = total + tanh(cast(*node, graph_.dtype()));
    }
    return total;
  }

  /// Outputs, gradients, and updates that overwrite what the others read.
  void finish() {
    std::vector<Value> outputs{pool_.back(), any_of(pool_), any_of(pool_)};
    Updates updates;
    for (const Value& variable : std::vector(variables_)) {
      const bool descends = is_float(variable.dtype()) && is_float(outputs[0].dtype()) &&
                            pool_.size() < 12 && one_in(3);
      Value other = descends ? grad(sum(outputs[0]), variable) : partner_for(variable);
      if (variable.rank() > 0 && one_in(8))
        other = slice(variable, static_cast<int>(random_.below(variable.rank())), 0, 1);
      if (!one_in(4))
        updates.push_back(
            {variable, one_in(4) ? broadcast_to(other, variable.shape()) : variable - other});
    }
    result_.computation = {graph_, inputs_, std::move(outputs), std::move(updates)};
  }

  Random random_;
  GuardedMemory& memory_;
  RandomFormula& result_;
  Graph graph_;
  Shape shape_;
  bool has_specials_ = false;
  bool is_elementwise_ = false;
  std::vector<Value> pool_;
  std::vector<Value> inputs_;
  std::vector<Value> variables_;
};

}  // namespace

std::byte* GuardedMemory::take(Index bytes, bool at_the_end, Index alignment) {
  const Index page = sysconf(_SC_PAGESIZE);
  if (taken_ == mappings_.size()) mappings_.emplace_back();
  auto& [pages, room] = mappings_[taken_++];
  if (!pages || room < bytes) {
    room = round_up(bytes + 1, page);
    void* start = mmap(nullptr, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(start != MAP_FAILED);
    pages = {static_cast<std::byte*>(start),
             [size = room + 2 * page](std::byte* first) { munmap(first, size); }};
    REQUIRE(mprotect(pages.get() + page, room, PROT_READ | PROT_WRITE) == 0);
  }
  return pages.get() + page + (at_the_end ? room - round_up(bytes, alignment) : 0);
}

Tensor GuardedMemory::take(const Type& type, bool at_the_end) {
  std::byte* start = take(type.bytes(), at_the_end, 1);
  return dispatch(type.dtype, [&]<class T>(T) {
    return Tensor::view(reinterpret_cast<T*>(start), type.shape);
  });
}

RandomFormula::RandomFormula(std::uint64_t seed, GuardedMemory& memory) {
  const FormulaBuilder builder(seed, memory, *this);
}

}  // namespace weft::test
