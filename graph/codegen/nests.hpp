#pragma once

#include <weft/graph/expression/expression.hpp>

#include <set>

namespace weft::codegen {

/// A term that takes instructions, or one part of a Join.
struct Work {
  expression::TermId term = 0;
  std::vector<expression::TermId> arguments{};
  /// That of the arguments.
  Shape shape{};
  /// Where the result of each position goes, among the term's elements.
  expression::View result{};
};

/// Work that one nest of loops can do, in order.
struct Nest {
  /// As Sweep::bounds.
  std::set<Index> bounds{};
  std::vector<Work> work{};
};

/// Shares out the terms among nests, so that few results need memory. The nests run in order.
std::vector<Nest> form_nests(const expression::Expression& terms);

/// Whether it is a Fold whose vectors run along the axis that it folds.
bool folds_along_rows(const expression::Expression& terms, const expression::Term& term);

}  // namespace weft::codegen
