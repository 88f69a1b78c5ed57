#include <weft/graph/error.hpp>
#include <weft/graph/memory.hpp>

#include <new>

namespace weft {

std::shared_ptr<std::byte> allocate(Index bytes) {
  // It is aligned by hand. glibc's aligned allocation leaves slivers around a block, and once those
  // are in use, the freed block cannot serve the next request of its size.
  auto* memory =
      static_cast<std::byte*>(::operator new(round_up(bytes, alignment) + alignment, std::nothrow));
  if (memory == nullptr) {
    fail("out of memory: cannot allocate {:.1f} GB", static_cast<double>(bytes) / 1e9);
  }
  const auto offset = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(memory) % alignment);
  return {memory + offset, [memory](std::byte* /*start*/) { ::operator delete(memory); }};
}

}  // namespace weft
