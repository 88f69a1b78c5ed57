#pragma once

// What the Index of a symbolic size stands for.

#include <weft/graph/polynomial.hpp>
#include <weft/graph/shape.hpp>

#include <functional>
#include <optional>
#include <vector>

namespace weft {

/// Equal names give the same symbol, in any graph.
Size symbol_named(const std::string& name);

/// The square root of a size, rounded down.
Size floor_root(Index size);

/// Its unknowns are symbols, and any quotients and roots of sizes.
Polynomial polynomial_of(Index size);

/// For an unknown that is a quotient: the dividend and the divisor.
std::optional<std::pair<Index, Index>> as_quotient(Index unknown);

/// Those that a size is a formula of, each once. Throws if the Index stands for no size.
std::vector<Index> symbols_in(Index size);

/// Whether a size is a formula of `batch`.
bool counts_rows(Index size);

/// Whether a shape has an element for each pair of rows.
bool pairs_rows(const Shape& shape);

/// A size, given the value of each symbol in it.
Index value_of(Index size, const std::function<Index(Index symbol)>& known);

/// The size whose Index has been taken for this number, if it is one.
std::optional<Size> size_mistaken_for(double number);

/// A size of the form `multiple * symbol + offset`.
struct LinearSize {
  Index symbol = 0;
  Index multiple = 1;
  Index offset = 0;
};
std::optional<LinearSize> as_linear(Index size);

}  // namespace weft
