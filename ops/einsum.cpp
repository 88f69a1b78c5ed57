#include <weft/ops/arithmetic.hpp>
#include <weft/ops/einsum.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/index.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>

#include <algorithm>
#include <map>

namespace weft {
namespace {

/// A letter for each axis. Those of "..." are digits, and its last axis is always '8'.
using Letters = std::string;
constexpr std::string_view dots = "12345678";

bool has(const Letters& letters, char letter) { return letters.find(letter) != Letters::npos; }

/// Those of `letters` that `others` has, or else those that it lacks.
Letters among(Letters letters, const Letters& others, bool wanted = true) {
  std::erase_if(letters, [&](char letter) { return has(others, letter) != wanted; });
  return letters;
}

struct Factor {
  Value value;
  Letters letters;

  [[nodiscard]] int axis_of(char letter) const { return static_cast<int>(letters.find(letter)); }
  [[nodiscard]] Shape sizes_of(const Letters& some) const {
    Shape sizes;
    for (const char letter : some) sizes.push_back(value.shape()[axis_of(letter)]);
    return sizes;
  }
  /// With the axes in this order. A letter that it lacks gets an axis of size 1.
  [[nodiscard]] Value arranged(const Letters& order) const {
    std::vector<int> axes;
    Shape shape;
    for (const char letter : order) {
      if (has(letters, letter)) axes.push_back(axis_of(letter));
      shape.push_back(has(letters, letter) ? value.shape()[axes.back()] : 1);
    }
    return reshape(transpose(value, axes), shape);
  }
  /// A stack of matrices. If they lie transposed, the product reads them so.
  [[nodiscard]] Value as_matrices(const Letters& stack, const Letters& rows,
                                  const Letters& columns) const {
    const auto merged = [&](const Letters& first, const Letters& second) {
      return reshape(
          arranged(stack + first + second),
          join(sizes_of(stack), {sizes_of(first).elements(), sizes_of(second).elements()}));
    };
    const bool is_transposed = !rows.empty() && letters.back() == rows.back();
    return is_transposed ? swap_axes(merged(columns, rows), -2, -1) : merged(rows, columns);
  }

  void take_diagonals() {
    for (int i = 0; i < std::ssize(letters); ++i) {
      for (int j = 0; (j = static_cast<int>(letters.rfind(letters[i]))) != i; letters.erase(j, 1)) {
        const Index size = value.shape()[i];
        if (value.shape()[j] != size) fail("{} has no diagonal along axes {} and {}", value, i, j);
        Shape shape;
        for (int axis = 0; axis < value.rank(); ++axis)
          shape.push_back(axis == i || axis == j ? size : 1);
        value = sum(
            keep(value, reshape(identity_matrix(value.graph(), size, value.dtype()), shape)), j);
      }
    }
  }
  void sum_all_but(const Letters& needed) {
    std::vector<int> axes;
    for (const char letter : among(letters, needed, false)) axes.push_back(axis_of(letter));
    if (!axes.empty()) value = sum(value, axes);
    letters = among(letters, needed);
  }
};

/// The product, summed over the shared letters that are not `needed`. Its axes follow the order of
/// those where that costs nothing.
Factor contract(Factor a, Factor b, const Letters& needed) {
  const auto first_own = [&](const Factor& x, const Factor& other) {
    return needed.find_first_of(among(x.letters, other.letters, false));
  };
  if (first_own(b, a) < first_own(a, b)) std::swap(a, b);
  const Letters shared = among(a.letters, b.letters);
  const Letters stack = among(shared, needed);
  const Letters inner = among(shared, needed, false);
  const Letters left = among(a.letters, shared, false);
  const Letters right = among(b.letters, shared, false);
  if (inner.empty() || (left + right).empty()) {
    Letters all = a.letters + right;
    if (inner.empty()) std::ranges::sort(all, {}, [&](char letter) { return needed.find(letter); });
    Factor product{a.arranged(all) * b.arranged(all), all};
    product.sum_all_but(needed);
    return product;
  }
  if (!is_float(a.value.dtype())) fail("it cannot contract i32; cast the operands to f64");
  // Leading axes that stay apart keep the rows of a batch in their tiles.
  const Value rows = stack.empty() && a.letters == left + inner
                         ? reshape(a.value, join(a.sizes_of(left), {a.sizes_of(inner).elements()}))
                         : a.as_matrices(stack, left, inner);
  return {reshape(matmul(rows, b.as_matrices(stack, inner, right)),
                  join(a.sizes_of(stack + left), b.sizes_of(right))),
          stack + left + right};
}

class Summation {
 public:
  Summation(std::string subscripts, const Inputs& operands) {
    std::erase(subscripts, ' ');
    const std::size_t arrow = subscripts.find("->");
    const std::string terms = subscripts.substr(0, arrow) + ',';
    const auto count = std::ranges::count(terms, ',');
    if (count != std::ssize(operands))
      fail("it is for {} operands, but has {}", count, operands.size());
    Letters all;
    for (std::size_t start = 0; const Value& operand : operands) {
      const std::string term = terms.substr(start, terms.find(',', start) - start);
      start += term.size() + 1;
      require_same_dtype(operands[0], operand);
      factors_.push_back({operand, letters_of(term, operand.rank() + 3 - std::ssize(term))});
      if (std::ssize(factors_.back().letters) != operand.rank())
        fail("\"{}\" does not have a letter for each axis of {}", term, operand);
      all += factors_.back().letters;
    }
    read_result(
        arrow == std::string::npos ? std::nullopt : std::optional(subscripts.substr(arrow + 2)),
        all);
  }

  Value result() {
    for (Factor& factor : factors_) factor.take_diagonals();
    drop_stretched_axes();
    for (std::size_t i = 0; i < factors_.size(); ++i) factors_[i].sum_all_but(needed_beside(i, i));
    while (factors_.size() > 1) {
      const auto [i, j] = cheapest_pair();
      factors_[i] = contract(factors_[i], factors_[j], needed_beside(i, j));
      factors_.erase(factors_.begin() + static_cast<Index>(j));
    }
    return factors_[0].arranged(result_);
  }

 private:
  static Letters letters_of(std::string term, Index axes_in_dots) {
    const std::size_t place = term.find("...");
    if (place != std::string::npos) term.erase(place, 3);
    for (const char sign : term) {
      if ((sign < 'a' || sign > 'z') && (sign < 'A' || sign > 'Z'))
        fail("a term may hold only letters, and \"...\" once");
    }
    if (place == std::string::npos || axes_in_dots <= 0) return term;
    return term.insert(place, dots.substr(dots.size() - axes_in_dots));
  }

  void read_result(const std::optional<std::string>& given, const Letters& all) {
    const Letters broadcast = among(Letters(dots), all);
    if (!given) {
      result_ = among(all, broadcast, false);
      std::erase_if(result_, [&](char letter) { return std::ranges::count(all, letter) > 1; });
      std::ranges::sort(result_);
      result_.insert(0, broadcast);
      return;
    }
    result_ = letters_of(*given, std::ssize(broadcast));
    for (const char letter : result_) {
      if (!has(all, letter)) fail("no operand has the result's letter {}", letter);
      if (std::ranges::count(result_, letter) > 1)
        fail("the result has the letter {} twice", letter);
    }
  }

  /// An axis of size 1 that broadcasts is as good as none.
  void drop_stretched_axes() {
    std::map<char, Value> owners;
    for (const Factor& factor : factors_) {
      for (const char letter : factor.letters) {
        const Index size = factor.sizes_of({letter})[0];
        Index& known = sizes_.try_emplace(letter, 1).first->second;
        if (size == 1 || size == known) continue;
        if (known != 1) {
          fail("{} is {} in {}, but {} in {}",
               has(Letters(dots), letter) ? "an axis of \"...\"" : Letters{letter}, Size(known),
               owners[letter], Size(size), factor.value);
        }
        known = size;
        owners[letter] = factor.value;
      }
    }
    for (auto& [value, letters] : factors_) {
      for (int axis = value.rank() - 1; axis >= 0; --axis) {
        if (value.shape()[axis] == sizes_[letters[axis]]) continue;
        value = squeeze(value, axis);
        letters.erase(axis, 1);
      }
    }
  }

  /// The letters of the result, and then those of all factors but two.
  [[nodiscard]] Letters needed_beside(std::size_t first, std::size_t second) const {
    Letters needed = result_;
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      if (i != first && i != second) needed += among(factors_[i].letters, needed, false);
    }
    return needed;
  }

  /// The pair with the smallest product, among those that share a letter if any do.
  [[nodiscard]] std::pair<std::size_t, std::size_t> cheapest_pair() const {
    const Sizes typical = Sizes::typical(256);
    std::vector<std::tuple<bool, double, std::size_t, std::size_t>> pairs;
    for (std::size_t j = 1; j < factors_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const Letters &a = factors_[i].letters, &b = factors_[j].letters;
        double elements = 1;
        for (const char letter : among(needed_beside(i, j), a + b))
          elements *= static_cast<double>(typical.of(sizes_.at(letter)));
        pairs.emplace_back(among(a, b).empty(), elements, i, j);
      }
    }
    const auto [are_apart, elements, i, j] = std::ranges::min(pairs);
    return {i, j};
  }

  std::vector<Factor> factors_;
  Letters result_;
  std::map<char, Index> sizes_;
};

}  // namespace

Value einsum(std::string_view subscripts, const std::vector<Value>& operands,
             std::source_location place) {
  const CallSite site(place);
  try {
    return Summation(std::string(subscripts), operands).result();
  } catch (const Error& error) {
    fail("einsum \"{}\": {}", subscripts, without_place(error.what()));
  }
}

}  // namespace weft
