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
  /// For a TupleOp, the outputs after the first. Then any of the outputs may be empty, but not all.
  std::vector<Type> further_outputs{};
  /// For a tile, the rows of the whole that it is cut from; otherwise 0.
  Index whole_rows = 0;

  /// Of the inputs and the outputs together.
  [[nodiscard]] double elements() const;
};

/// The memory of one kernel call, laid out as its Signature says.
struct Operands {
  /// The output, then each input. Further outputs come before it, the second at index -1.
  void* const* pointers;
  /// Where this tile starts on the first axis of the whole.
  Index first_row;
  /// The bytes that `Op::scratch_bytes` asked for, aligned for any vector. They belong to this call
  /// alone, and hold nothing when it starts.
  std::byte* scratch = nullptr;

  /// An output's first element.
  template <class T>
  [[nodiscard]] T* output(std::size_t index = 0) const {
    return static_cast<T*>(*(pointers - index));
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
