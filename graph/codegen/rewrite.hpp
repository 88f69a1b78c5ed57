#pragma once

#include <weft/graph/expression/expression.hpp>

namespace weft::codegen {

/// An expression with the same bits in fewer kinds of terms: it has no Product, and no Fold in it
/// is interleaved or stored. With `columns_apart`, terms with narrow rows become one for each
/// column.
expression::Expression rewrite(const expression::Expression& terms, bool columns_apart);

}  // namespace weft::codegen
