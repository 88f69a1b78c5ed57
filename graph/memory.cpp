#include <weft/graph/error.hpp>
#include <weft/graph/memory.hpp>

#include <sys/mman.h>

#include <new>

namespace weft {
namespace {

/// A sweep through megabytes of small pages waits for the TLB. It is only advice, and may be
/// refused.
void ask_for_large_pages([[maybe_unused]] std::byte* memory, [[maybe_unused]] Index bytes) {
#ifdef MADV_HUGEPAGE
  constexpr Index page = Index{2} << 20;
  const auto skipped = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(memory) % page);
  if (bytes - skipped >= page)
    madvise(memory + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace

std::shared_ptr<std::byte> allocate(Index bytes) {
  // It is aligned by hand. glibc's aligned allocation leaves slivers around a block, and once those
  // are in use, the freed block cannot serve the next request of its size.
  auto* memory =
      static_cast<std::byte*>(::operator new(round_up(bytes, alignment) + alignment, std::nothrow));
  if (memory == nullptr) {
    fail("out of memory: cannot allocate {:.1f} GB", static_cast<double>(bytes) / 1e9);
  }
  ask_for_large_pages(memory, bytes);
  const auto offset = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(memory) % alignment);
  return {memory + offset, [memory](std::byte* /*start*/) { ::operator delete(memory); }};
}

}  // namespace weft
