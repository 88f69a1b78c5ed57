#include <weft/graph/call_site.hpp>
#include <weft/models/prototypes/clusters.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/models/prototypes/map_rules.hpp>
#include <weft/ops/ops.hpp>

#include <numbers>

namespace weft {
namespace {

/// h for squared distances on the grid.
Value strength_at(const MapRule& rule, const Value& squares) {
  const auto& [grid, neighborhood, radius, repulsion] = rule;
  Value bell = exp(squares * (-0.5 / square(radius)));
  switch (neighborhood) {
    case Neighborhood::gaussian: return bell;
    case Neighborhood::bubble:
      return squares < square(radius) + 1e-3;  // Hexagonal distances are rounded.
    case Neighborhood::mexican_hat: {
      const Value hat = (1 - squares / square(radius)) * bell;
      return where(hat < 0, repulsion * hat, hat);
    }
    default: return squares < 0.5;
  }
}

void require_positive(Neighborhood neighborhood) {
  if (neighborhood == Neighborhood::mexican_hat)
    fail("a batch map cannot have a Mexican hat, whose weights are not all positive");
}

}  // namespace

Tensor MapGrid::positions(DType dtype) const {
  const bool hex = lattice == Lattice::hex;
  std::vector<double> places;
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      places.push_back(static_cast<double>(column) + (hex && row % 2 == 1 ? 0.5 : 0));
      places.push_back(static_cast<double>(row) * (hex ? std::numbers::sqrt3 / 2 : 1));
    }
  }
  return Tensor::from(places, {units(), 2}).cast(dtype);
}

Value MapRule::strengths(const Traced& positions) const {
  const CallSite site(positions.place);
  return strength_at(
      *this,
      squared_distance(positions, positions.graph().constant(grid.positions(positions.dtype()))));
}

Value MapRule::after_row(const Traced& w, const Traced& x, const Operand& rate) const {
  const CallSite site(w.place);
  const Value place =
      gather(w.graph().constant(grid.positions(w.dtype())), winners(x, transpose(w)));
  return w + rate * strengths(place) * (expand_dims(x, 1) - w);
}

Value MapRule::after_batch(const Traced& w, const Traced& x) const {
  const CallSite site(w.place);
  require_positive(neighborhood);
  const ClusterSums assigned(x, w, winners(x, w));
  const Value h = strengths(w.graph().constant(grid.positions(w.dtype())));
  return means_or(matmul(h, assigned.sums), matmul(h, assigned.counts), w);
}

Value MapRule::after_few_rows(const Traced& w, const Traced& x) const {
  const CallSite site(w.place);
  require_positive(neighborhood);
  const Value places = w.graph().constant(grid.positions(w.dtype()));
  const Value h = strength_at(*this, squared_distance(places, gather(places, winners(x, w))));
  return means_or(matmul(h, x), sum(h, 1, true), w);
}

}  // namespace weft
