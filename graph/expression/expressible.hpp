#pragma once

#include <weft/graph/expression/expression.hpp>
#include <weft/graph/kernel.hpp>
#include <weft/graph/value.hpp>

namespace weft::expression {

/// A second base for an op that can say what it computes, and so can be part of a region. The
/// expression must give the very bits that the op's kernel gives, and cannot throw.
class Expressible {
 public:
  virtual ~Expressible() = default;

  /// Whether it has an expression for these types. None of them is empty.
  [[nodiscard]] virtual bool can_express(const Signature& /*signature*/) const { return true; }
  /// Whether its kernel is the better choice when there is nothing to fuse it with.
  [[nodiscard]] virtual bool prefers_its_kernel(const Value& /*node*/) const { return false; }
  /// The operator that a printed plan shows it as, if any.
  [[nodiscard]] virtual std::string_view infix() const { return {}; }
  /// Whether it is there to drop elements of its first input, so that a NaN among them is no fault.
  [[nodiscard]] virtual bool masks_first_input() const { return false; }
  /// Adds the terms of the result, given those of the inputs. Its shape need only have the right
  /// number of elements.
  virtual TermId express(Expression& terms, std::span<const TermId> inputs,
                         const Signature& signature) const = 0;
};

}  // namespace weft::expression
