#include <weft/graph/error.hpp>
#include <weft/graph/memory.hpp>

#include <new>

namespace weft {

std::shared_ptr<std::byte> allocate(Index bytes) {
  static constexpr std::align_val_t aligned{alignment};
  void* memory = ::operator new(round_up(bytes, alignment), aligned, std::nothrow);
  if (memory == nullptr) {
    fail("out of memory: cannot allocate {:.1f} GB", static_cast<double>(bytes) / 1e9);
  }
  return {static_cast<std::byte*>(memory), [](std::byte* old) { ::operator delete(old, aligned); }};
}

}  // namespace weft
