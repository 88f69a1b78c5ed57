#pragma once

// The language in which ops tell the compiler what they compute. An expression is a list of terms
// over tensors of exact shapes, and some of them are stored. It says nothing of loops or memory,
// which are each back end's business.

#include <weft/graph/expression/function.hpp>
#include <weft/graph/kernels/product.hpp>
#include <weft/graph/kernels/reduce.hpp>

#include <bit>
#include <optional>
#include <unordered_map>
#include <variant>
#include <vector>

namespace weft::expression {

/// A term's position in its expression.
using TermId = int;
/// For each axis, the elements from one index to the next.
using Steps = std::array<Index, Shape::max_rank>;

/// One of the kernel's operands.
struct Input {
  std::size_t number = 0;
  bool operator==(const Input&) const = default;
};

/// The same number everywhere.
struct Number {
  double value = 0;
  bool operator==(const Number& other) const {
    return std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(other.value);
  }
};

/// 0, 1, 2, ...
struct Positions {
  bool operator==(const Positions&) const = default;
};

/// Elements of its argument, which is no view itself: a reshape, a slice, a broadcast, or all
/// three.
struct View {
  Index offset = 0;
  Steps steps{};
  bool operator==(const View&) const = default;
};

/// A function of arguments that have the term's own type.
struct Call {
  const Function* function = nullptr;
  bool operator==(const Call&) const = default;
};

/// Its argument in the term's element type. If that is the same, it is a copy.
struct Convert {
  bool operator==(const Convert&) const = default;
};

/// The sum or an extreme along the last axis but one of an argument of [..., count, inner], in the
/// order of kernels/order.hpp. In the place of a Product, it sums the products of two arguments.
struct Fold {
  Reduction reduction = Reduction::sum;
  /// As ReduceLayout::interleaved.
  bool interleaved = false;
  bool operator==(const Fold&) const = default;
};

/// A matrix product, or a table of squared distances, that is at most `max_panel_depth` deep.
struct Product {
  ProductLayout layout;
  Summand summand = Summand::product;
  bool operator==(const Product&) const = default;
};

/// Its arguments, one after the other along an axis.
struct Join {
  int axis = 0;
  bool operator==(const Join&) const = default;
};

using Operation = std::variant<Input, Number, Positions, View, Call, Convert, Fold, Product, Join>;

struct Term {
  Operation operation;
  Type type;
  std::vector<TermId> arguments{};

  /// Null if it is another operation.
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&operation);
  }
  [[nodiscard]] Index size() const { return type.shape.size(); }
  bool operator==(const Term&) const = default;
};

/// One of the kernel's results.
struct Output {
  /// Neither a leaf nor a view, and no other output's.
  TermId term = 0;
  /// The input whose memory it takes, if any. Every term still sees that input's old elements.
  std::optional<std::size_t> overwrites{};
  bool operator==(const Output&) const = default;
};

/// The steps of a tensor whose elements follow one another. Axes of size 1 get a step of 0.
Steps dense_steps(const Shape& shape);

/// Whether neighbours in a row lie apart, so that no vector can be loaded or stored there.
bool is_strided(const Shape& shape, const Steps& steps);

/// Each member that gives a TermId adds a term, unless an equal one is there already.
class Expression {
 public:
  TermId input(std::size_t number, const Type& type);
  TermId number(double value, const Type& type);
  TermId positions(Index count, DType dtype);

  TermId reshape(TermId x, const Shape& shape);
  TermId broadcast(TermId x, const Shape& shape);
  TermId slice(TermId x, int axis, Index first, Index last);
  /// Any elements of `x`, by their positions in row-major order.
  TermId view(TermId x, const Shape& shape, const View& elements);
  TermId join(std::vector<TermId> parts, int axis);

  /// The arguments broadcast.
  TermId call(const Function& function, std::vector<TermId> arguments);
  TermId convert(TermId x, DType dtype);
  /// Folds the axes from `first` up to but not including `last`, which stay with size 1.
  TermId fold(const Fold& how, TermId x, int first, int last);
  /// The result is [rows, columns].
  TermId product(const Product& how, TermId a, TermId b);
  /// Adds a term as it is.
  TermId add(Term term);

  void store(TermId x, std::optional<std::size_t> overwrites = {});

  [[nodiscard]] const Term& operator[](TermId id) const { return terms_[id]; }
  [[nodiscard]] TermId size() const { return static_cast<TermId>(terms_.size()); }
  [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }

  /// The term that `x` is a view of, or else `x`.
  [[nodiscard]] TermId source_of(TermId x) const;
  /// Where the elements of `x` lie among those of its source.
  [[nodiscard]] View view_of(TermId x) const;
  /// Whether `x` is all of its source, in order.
  [[nodiscard]] bool is_whole(TermId x) const;
  [[nodiscard]] bool is_strided(TermId x) const;
  /// For each term, whether an output needs it.
  [[nodiscard]] std::vector<bool> live_terms() const;

  [[nodiscard]] std::size_t hash() const { return hash_; }
  bool operator==(const Expression& other) const {
    return terms_ == other.terms_ && outputs_ == other.outputs_;
  }

 private:
  TermId copy(TermId x);
  TermId in_vectors(TermId x);
  TermId viewed(TermId source, const Shape& shape, View elements);

  std::vector<Term> terms_;
  std::vector<Output> outputs_;
  std::unordered_multimap<std::size_t, TermId> by_hash_;
  std::size_t hash_ = 0;
};

}  // namespace weft::expression
