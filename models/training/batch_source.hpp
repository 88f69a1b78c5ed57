#pragma once

#include <weft/graph/random.hpp>
#include <weft/graph/tensor.hpp>

#include <functional>
#include <optional>
#include <vector>

namespace weft {

/// Which batch `fit` asks for.
struct BatchRequest {
  Index epoch = 0;   ///< Counted from 0.
  Index number = 0;  ///< Within the epoch, counted from 0.
  /// A stream for this epoch and number alone, to augment the batch with.
  Random random;
};

/// Where `fit` gets batches that are not rows of one table: those of sequences of like length, or
/// augmented ones, or parts of a file that is larger than memory.
class BatchSource {
 public:
  /// Gives a tensor for each input of the program. It is called on another thread while a step
  /// runs, one call at a time, and may use its memory again for the next batch. If what it gives
  /// depends on the request alone, a run resumes exactly.
  using Make = std::function<std::vector<Tensor>(BatchRequest request)>;

  /// An epoch is `count` batches, in an order of its own if `FitOptions::shuffle` is set.
  BatchSource(Index count, Make make) : count_(count), make_(std::move(make)) {}
  /// An epoch is the batches 0, 1, 2 and so on, until `make` gives no tensors.
  explicit BatchSource(Make make) : make_(std::move(make)) {}

  /// The batches of an epoch, if that is known.
  [[nodiscard]] std::optional<Index> count() const { return count_; }
  /// The function that makes them.
  [[nodiscard]] const Make& make() const { return make_; }

 private:
  std::optional<Index> count_;
  Make make_;
};

}  // namespace weft
