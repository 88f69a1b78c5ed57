#include <weft/graph/program.hpp>
#include <weft/models/layers/initializers.hpp>
#include <weft/models/prototypes/principal_plane.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

Value normalized(const Value& vector) { return vector / sqrt(maximum(sum(square(vector)), 1e-30)); }

/// By orthogonal iteration. Starts and pictures need only rough directions.
struct PrincipalPlane {
  explicit PrincipalPlane(const Tensor& rows)
      : x(Graph().input("x", rows.shape().with(0, batch))),
        centre(x.graph().constant(compile({x}, {mean(x, 0)})({rows})[0])),
        axes(x.graph().parameter("axes", {2, rows.shape()[1]}, init::normal(1))),
        scores(matmul(x - centre, transpose(axes))) {
    const std::vector<Value> covariance_products =
        unstack(matmul(transpose(scores), x - centre) / row_count(x));
    const Value first = normalized(covariance_products[0]);
    const Program iterate =
        compile({x}, {},
                {{axes, stack({first, normalized(covariance_products[1] -
                                                 sum(covariance_products[1] * first) * first)})}});
    for (int i = 0; i < 12; ++i) iterate({rows});
  }

  Value x;
  Value centre;
  Value axes;
  Value scores;
};

}  // namespace

Tensor on_principal_plane(const Tensor& rows, const Tensor& coordinates) {
  const PrincipalPlane plane(rows);
  const Value deviations = sqrt(mean(square(plane.scores), 0));
  return compile({plane.x},
                 {plane.centre + matmul(plane.x.graph().constant(coordinates) * deviations,
                                        plane.axes)})({rows})[0];
}

Tensor principal_scores(const Tensor& rows) {
  const PrincipalPlane plane(rows);
  return compile({plane.x}, {plane.scores})({rows})[0];
}

}  // namespace weft
