#pragma once

#include <weft/graph/expression/expression.hpp>

namespace weft::codegen {

/// An expression with the same bits in fewer kinds of terms: it has no Product, and no Fold in it
/// is interleaved or stored. A term with narrow rows, and at least `fewest_rows_apart` of them,
/// becomes one for each column.
expression::Expression rewrite(const expression::Expression& terms, Index fewest_rows_apart);

}  // namespace weft::codegen
