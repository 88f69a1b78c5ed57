#pragma once

#include <weft/graph/tensor.hpp>

#include <memory>
#include <string>
#include <vector>

namespace weft {

/// How the results of ranks become one.
enum class Combine : std::uint8_t {
  sum,  ///< Added up.
  max,  ///< The largest.
  min,  ///< The smallest.
};

/// Processes that work on different rows of one table. Every rank must make the same calls in the
/// same order. <weft/mpi/world.hpp> implements this with MPI.
class Ranks {
 public:
  virtual ~Ranks() = default;

  /// This process's number, from 0.
  [[nodiscard]] virtual int rank() const = 0;
  /// The number of processes.
  [[nodiscard]] virtual int count() const = 0;
  /// Combines the ranks' elements in place, in the order of the ranks, so that all get the same
  /// bits.
  virtual void combine(Combine how, void* elements, Index size, DType dtype) const = 0;
  /// The text of each rank.
  [[nodiscard]] virtual std::vector<std::string> gather(const std::string& text) const = 0;

  /// Throws on every rank unless all give the same `lines`, and shows the first that differs.
  void require_same(std::string_view subject, const std::string& lines) const;

  /// Replaces each number by its sum over all ranks.
  template <Element T>
  void add_up(std::vector<T>& numbers) const {
    combine(Combine::sum, numbers.data(), std::ssize(numbers), dtype_of<T>);
  }
};

/// Which rows of a whole this rank has. Without ranks it has them all, and the rest is unused.
struct Shard {
  std::shared_ptr<const Ranks> ranks{};  ///< Null if all rows are here.
  /// The position of each local row in the whole.
  std::vector<std::int32_t> numbers{};
  Index total = 0;  ///< The number of rows in the whole.

  /// Rows dealt out in turn, starting with rank 0.
  static Shard dealt(std::shared_ptr<const Ranks> ranks, Index total);

  /// The shard of a new whole that is made of the `chosen` rows of this one, and the local rows
  /// that go into it.
  [[nodiscard]] std::pair<Shard, std::vector<std::int32_t>> select(
      std::span<const std::int32_t> chosen) const;
  /// For each row of the whole, its local position, or -1.
  [[nodiscard]] std::vector<std::int32_t> local_positions() const;
};

}  // namespace weft
