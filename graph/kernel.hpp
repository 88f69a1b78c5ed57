#pragma once

#include <weft/graph/type.hpp>

#include <functional>
#include <vector>

namespace weft {

/// The exact types that a kernel is made for. When an op is split they are those of one tile.
struct Signature {
  std::vector<Type> inputs;  ///< In the op's order.
  Type output;               ///< Never of no elements.
  /// The size that `batch` stands for in this run.
  Index batch_rows = 0;

  /// Of the inputs and the output together.
  [[nodiscard]] double elements() const;
};

/// The memory of one kernel call, laid out as its Signature says.
struct Operands {
  /// The output, then each input.
  void* const* pointers;
  /// Where this tile starts on the first axis of the whole.
  Index first_row;
  /// The bytes that `Op::scratch_bytes` asked for, aligned for any vector. They belong to this call
  /// alone, and hold nothing when it starts.
  std::byte* scratch = nullptr;

  /// The output's first element.
  template <class T>
  [[nodiscard]] T* output() const {
    return static_cast<T*>(pointers[0]);
  }
  /// An input's first element.
  template <class T>
  [[nodiscard]] const T* input(std::size_t index) const {
    return static_cast<const T*>(pointers[index + 1]);
  }
};

/// Writes every element of the output. Several threads may call one kernel at once.
using Kernel = std::function<void(Operands)>;

}  // namespace weft
