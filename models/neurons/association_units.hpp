#pragma once

#include <weft/graph/random.hpp>
#include <weft/graph/value.hpp>

namespace weft {

/// Fixed threshold units, each with a few random links of weight 1 or -1 from a binary retina.
struct AssociationUnits {
  static AssociationUnits random(Index retina, Index units, Random random);

  /// From [batch, retina] to [batch, units].
  Value operator()(const Value& retina) const;

  /// Both are [links, units].
  Tensor sources;
  Tensor signs;
};

}  // namespace weft
