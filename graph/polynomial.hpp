#pragma once

#include <weft/graph/size.hpp>

#include <map>
#include <optional>
#include <vector>

namespace weft {

/// A sum of products of unknowns, with whole coefficients. Arithmetic that overflows is an Error.
class Polynomial {
 public:
  /// The unknowns of a term, in order, each as often as its power.
  using Factors = std::vector<Index>;
  /// By degree, so that the constant term is first, and multiplying keeps the order.
  struct Order {
    bool operator()(const Factors& a, const Factors& b) const {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    }
  };
  /// No coefficient is 0.
  using Terms = std::map<Factors, Index, Order>;

  explicit Polynomial(Index coefficient = 0, Factors factors = {});

  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] Index constant_term() const;

  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator-(const Polynomial& other) const;
  Polynomial operator*(const Polynomial& other) const;
  /// Nothing if that leaves a remainder.
  [[nodiscard]] std::optional<Polynomial> divided_by(const Polynomial& divisor) const;

  bool operator==(const Polynomial&) const = default;

 private:
  void add(const Factors& factors, Index coefficient);

  Terms terms_;
};

/// a b + c. Throws if that overflows.
Index checked_multiply_add(Index a, Index b, Index c);

}  // namespace weft
