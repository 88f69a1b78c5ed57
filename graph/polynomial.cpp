#include <weft/graph/error.hpp>
#include <weft/graph/polynomial.hpp>

#include <algorithm>
#include <iterator>

namespace weft {

Index checked_multiply_add(Index a, Index b, Index c) {
  Index result = 0;
  if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result))
    fail("a size overflows the limit of 2^44 elements");
  return result;
}

Polynomial::Polynomial(Index coefficient, Factors factors) {
  if (coefficient != 0) terms_.emplace(std::move(factors), coefficient);
}

Index Polynomial::constant_term() const {
  const auto found = terms_.find({});
  return found == terms_.end() ? 0 : found->second;
}

void Polynomial::add(const Factors& factors, Index coefficient) {
  Index& own = terms_[factors];
  own = checked_multiply_add(1, own, coefficient);
  if (own == 0) terms_.erase(factors);
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const auto& [factors, coefficient] : other.terms_) sum.add(factors, coefficient);
  return sum;
}

Polynomial Polynomial::operator-(const Polynomial& other) const {
  return *this + other * Polynomial(-1);
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const auto& [left, a] : terms_) {
    for (const auto& [right, b] : other.terms_) {
      Factors factors;
      std::ranges::merge(left, right, std::back_inserter(factors));
      product.add(factors, checked_multiply_add(a, b, 0));
    }
  }
  return product;
}

/// Long division: each round cancels the highest term that is left.
std::optional<Polynomial> Polynomial::divided_by(const Polynomial& divisor) const {
  if (divisor.terms_.empty()) return std::nullopt;
  const auto& [lower, b] = *divisor.terms_.rbegin();
  Polynomial quotient;
  for (Polynomial rest = *this; !rest.terms_.empty();) {
    const auto& [upper, a] = *rest.terms_.rbegin();
    if (a % b != 0 || !std::ranges::includes(upper, lower)) return std::nullopt;
    Factors factors;
    std::ranges::set_difference(upper, lower, std::back_inserter(factors));
    const Polynomial term(a / b, std::move(factors));
    quotient = quotient + term;
    rest = rest - term * divisor;
  }
  return quotient;
}

}  // namespace weft
