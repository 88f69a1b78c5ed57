#include <weft/graph/kernels/instruction_set.hpp>
#include <weft/graph/memory.hpp>
#include <weft/mpi/world.hpp>

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

/// Up to this many elements, every rank receives all of them: one exchange instead of two.
constexpr Index few_elements = 2048;
/// MPI counts in int.
constexpr Index most_elements_at_once = Index{1} << 24;

/// Combines `parts`, one run of `size` for each rank, in order.
template <class T>
void fold(Combine how, const T* parts, int ranks, Index size, T* to) {
  std::copy_n(parts, size, to);
  for (const T* part = parts + size; part < parts + ranks * size; part += size) {
    if (how == Combine::sum) {
      for (Index i = 0; i < size; ++i) to[i] += part[i];
      continue;
    }
    for (Index i = 0; i < size; ++i) {
      if (std::isnan(part[i]) || (how == Combine::max ? part[i] > to[i] : part[i] < to[i]))
        to[i] = part[i];
    }
  }
}

/// MPI's own reductions promise no order, so it only moves the data.
class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    MPI_Comm_dup(MPI_COMM_WORLD, &group_);
    MPI_Comm_rank(group_, &rank_);
    MPI_Comm_size(group_, &count_);
    sizes_ = starts_ = own_sizes_ = own_starts_ = std::vector<int>(count_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return count_; }

  void combine(Combine how, void* elements, Index size, DType dtype) const override {
    dispatch(dtype, [&]<class T>(T) {
      for (Index first = 0; first < size; first += most_elements_at_once) {
        combine_run(how, static_cast<T*>(elements) + first,
                    std::min(most_elements_at_once, size - first));
      }
    });
  }

  [[nodiscard]] std::vector<std::string> gather(const std::string& text) const override {
    const int size = static_cast<int>(text.size());
    MPI_Allgather(&size, 1, MPI_INT, sizes_.data(), 1, MPI_INT, group_);
    std::exclusive_scan(sizes_.begin(), sizes_.end(), starts_.begin(), 0);
    std::string all(starts_.back() + sizes_.back(), '\0');
    MPI_Allgatherv(text.data(), size, MPI_CHAR, all.data(), sizes_.data(), starts_.data(), MPI_CHAR,
                   group_);
    std::vector<std::string> texts;
    for (int i = 0; i < count_; ++i) texts.push_back(all.substr(starts_[i], sizes_[i]));
    return texts;
  }

 private:
  /// Each rank combines one slice of a long run, and then all share their slices.
  template <class T>
  void combine_run(Combine how, T* elements, Index size) const {
    constexpr int bytes = sizeof(T);
    const Index slice = size <= few_elements ? size : divide_up(size, count_);
    if (const Index needed = slice * count_ * bytes; needed > buffer_bytes_)
      buffer_ = allocate(buffer_bytes_ = needed);
    T* parts = reinterpret_cast<T*>(buffer_.get());
    if (size <= few_elements) {
      MPI_Allgather(elements, static_cast<int>(size) * bytes, MPI_BYTE, parts,
                    static_cast<int>(size) * bytes, MPI_BYTE, group_);
      fold(how, parts, count_, size, elements);
      return;
    }
    for (int i = 0; i < count_; ++i) {
      starts_[i] = static_cast<int>(std::min(i * slice, size)) * bytes;
      sizes_[i] = static_cast<int>(std::min((i + 1) * slice, size)) * bytes - starts_[i];
    }
    std::ranges::fill(own_sizes_, sizes_[rank_]);
    std::exclusive_scan(own_sizes_.begin(), own_sizes_.end(), own_starts_.begin(), 0);
    MPI_Alltoallv(elements, sizes_.data(), starts_.data(), MPI_BYTE, parts, own_sizes_.data(),
                  own_starts_.data(), MPI_BYTE, group_);
    fold(how, parts, count_, sizes_[rank_] / bytes, elements + starts_[rank_] / bytes);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, elements, sizes_.data(), starts_.data(), MPI_BYTE,
                   group_);
  }

  MPI_Comm group_{};
  int rank_ = 0;
  int count_ = 1;
  // Calls come one at a time, so they can share these.
  mutable std::vector<int> sizes_, starts_, own_sizes_, own_starts_;
  mutable std::shared_ptr<std::byte> buffer_;
  mutable Index buffer_bytes_ = 0;
};

}  // namespace

MpiWorld::MpiWorld() {
  int running = 0;
  int threading = 0;
  MPI_Initialized(&running);
  started_mpi_ = running == 0;
  if (started_mpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
  MPI_Query_thread(&threading);
  if (threading < MPI_THREAD_SERIALIZED)
    fail("Weft needs MPI to be started with MPI_THREAD_SERIALIZED or more");
  ranks_ = std::make_shared<const MpiRanks>();
  // Each rank updates its own copy of the weights, and the copies must not drift apart.
  const std::vector<std::string> sets = ranks_->gather(instruction_sets().front());
  if (std::ranges::count(sets, sets[0]) < std::ssize(sets))
    fail("the ranks' CPUs have different instruction sets; run on like machines");
}

MpiWorld::~MpiWorld() {
  if (started_mpi_ && std::uncaught_exceptions() == 0) MPI_Finalize();
}

}  // namespace weft
