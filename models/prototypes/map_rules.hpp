#pragma once

#include <weft/ops/operand.hpp>

namespace weft {

/// How a map's units are laid out.
enum class Lattice : std::uint8_t {
  square,  ///< In rows and columns.
  hex,     ///< With odd rows shifted by half a unit.
};

/// How strongly a winner draws a unit along that is r radii away on the grid.
enum class Neighborhood : std::uint8_t {
  gaussian,     ///< exp(-r^2 / 2).
  bubble,       ///< 1 up to r = 1.
  mexican_hat,  ///< (1 - r^2) exp(-r^2 / 2), which repels beyond r = 1.
  winner,       ///< 1 at r = 0.
};

/// The layout of a map. Units are numbered row by row.
struct MapGrid {
  Index rows = 10;                    ///< Units down.
  Index columns = 10;                 ///< Units across.
  Lattice lattice = Lattice::square;  ///< Square or hexagonal.

  /// Their number.
  [[nodiscard]] Index units() const { return rows * columns; }
  /// [units, 2]: across and down, with the nearest units 1 apart. Odd hexagonal rows are shifted
  /// right.
  [[nodiscard]] Tensor positions(DType dtype = DType::f32) const;
};

/// Kohonen's rule for a self-organising map (1982), as graph updates.
struct MapRule {
  MapGrid grid;               ///< Where the units are.
  Neighborhood neighborhood;  ///< The function h.
  Value radius;               ///< A scalar, in steps of the grid.
  /// A factor on the negative part of the Mexican hat.
  Operand repulsion = 1;

  /// h(c, k) for units at `positions` [..., 2] against all units.
  [[nodiscard]] Value strengths(const Traced& positions) const;
  /// For a row x [features]:  w_k <- w_k + rate h(c, k) (x - w_k). Here w is [features, units], so
  /// that the loops run along the units.
  [[nodiscard]] Value after_row(const Traced& w, const Traced& x, const Operand& rate) const;
  /// For all rows, and w [units, features]:  w_k <- sum h(c, k) x / sum h(c, k).
  /// Its time grows with the square of the units.
  [[nodiscard]] Value after_batch(const Traced& w, const Traced& x) const;
  /// The same in a time that grows with the units times the rows, for a map with more units than
  /// rows.
  [[nodiscard]] Value after_few_rows(const Traced& w, const Traced& x) const;
};

}  // namespace weft
