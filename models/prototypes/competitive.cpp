#include <weft/graph/call_site.hpp>
#include <weft/models/prototypes/clusters.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

constexpr double far = std::numeric_limits<double>::infinity();

/// `start`, with each row's unit moved by its share of the way from `book.w` to the row.
Value moved(const Codebook& book, const Value& start, const Value& unit, const Value& share) {
  return scatter_add(start, unit, expand_dims(share, 1) * (book.x - gather(book.w, unit)));
}

Value is_right(const Codebook& book, const Value& unit) {
  return equal(gather(book.classes, unit), book.y);
}

}  // namespace

Value winners(const Traced& x, const Traced& w) {
  const CallSite site(x.place);
  return argmin(squared_distance(x, w), -1);
}

ClusterSums::ClusterSums(const Value& x, const Value& w, const Value& winner)
    : sums(scatter_add(zeros_like(w), winner, x)),
      counts(scatter_add(zeros_like(sum(w, 1, true)), winner, w.graph().constant(1, w.dtype()))) {}

Value means_or(const Value& sums, const Value& counts, const Value& w) {
  return where(counts > 1e-20, sums / counts, w);
}

Updates Codebook::lvq1(const Operand& rate) const {
  const CallSite site(rate.place);
  const Value winner = winners(x, w);
  return {{w, moved(*this, w, winner, rate * where(is_right(*this, winner), 1, -1))}};
}

Updates Codebook::olvq1(const Traced& rates, double most) const {
  const CallSite site(rates.place);
  const Value winner = winners(x, w);
  const Value s = where(is_right(*this, winner), 1, -1);
  const Value a = gather(rates, winner);
  return {{w, moved(*this, w, winner, s * a)},
          {rates, scatter_add(rates, winner, minimum(a / (1 + s * a), most) - a)}};
}

Updates Codebook::lvq3(const Operand& rate, double window, double epsilon) const {
  const CallSite site(rate.place);
  const Value distances = squared_distance(x, w);
  const Value first = argmin(distances, 1);
  const Value others = where(one_hot(first, w.shape()[0]), far, distances);
  const Value second = argmin(others, 1);
  const double edge = (1 - window) / (1 + window);
  const Value within = min(distances, 1) > edge * edge * min(others, 1);
  // `apart` is 1 if only the first is right and -1 if only the second is; 0 outside the window.
  const Value apart = within * (is_right(*this, first) - is_right(*this, second));
  const Value together = epsilon * is_right(*this, first) * is_right(*this, second);
  return {{w, moved(*this, moved(*this, w, first, rate * (together + apart)), second,
                    rate * (together - apart))}};
}

Value Codebook::glvq_loss(std::source_location place) const {
  const CallSite site(place);
  const Value distances = squared_distance(x, w);
  const Value right = equal(expand_dims(y, 1), classes);
  const Value near = min(where(right, distances, 1e30), 1);
  const Value rival = min(where(right, 1e30, distances), 1);
  // The small term is for a row that lies on prototypes of two classes.
  return sigmoid(8 * (near - rival) / (near + rival + 1e-12));
}

Value Codebook::predictions(std::source_location place) const {
  const CallSite site(place);
  return gather(classes, winners(x, w));
}

}  // namespace weft
