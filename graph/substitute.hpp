#pragma once

#include <weft/graph/value.hpp>

#include <vector>

namespace weft {

/// What `substitute` replaces.
struct Substitution {
  Value old;          ///< Any node.
  Value replacement;  ///< A node of the same type.
};

/// Whether a copy draws random numbers of its own.
enum class Draws : std::uint8_t {
  own,     ///< It has streams of its own.
  shared,  ///< It sees the numbers of the original.
};

/// `value` computed from other nodes: a copy, in the same graph, of all that depends on them.
/// A replacement has the type of the node that it replaces.
///
/// The copy has its own `random_uniform` and `random_normal`, and a `dropout` that is copied has
/// its own mask. To share a draw, list it as its own replacement, or pass `Draws::shared` for all.
/// A `batch_norm` that is copied outside a loop moves the same running statistics, by its own rows.
Value substitute(const Traced& value, const std::vector<Substitution>& substitutions,
                 Draws draws = Draws::own);

/// The same for several values, which share their copies.
std::vector<Value> substitute_all(const std::vector<Value>& values,
                                  const std::vector<Substitution>& substitutions,
                                  Draws draws = Draws::own, std::source_location place = WEFT_HERE);

}  // namespace weft
