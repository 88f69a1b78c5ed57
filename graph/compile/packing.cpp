#include <weft/graph/compile/packing.hpp>
#include <weft/graph/error.hpp>
#include <weft/graph/memory.hpp>

#include <algorithm>
#include <map>

namespace weft::compiler {

Index pack(std::vector<Lease> leases) {
  struct Slot {
    Index offset;
    Index bytes;
  };
  constexpr Index max_bytes = Index{1} << 60;
  std::stable_sort(leases.begin(), leases.end(),
                   [](const Lease& a, const Lease& b) { return a.first < b.first; });
  std::multimap<std::size_t, Slot> busy;  // By the time they end.
  std::multimap<Index, Index> vacant;     // Offsets by size, the latest (and warmest) first.
  Index total = 0;
  for (const Lease& lease : leases) {
    for (; !busy.empty() && busy.begin()->first < lease.first; busy.erase(busy.begin())) {
      const Slot& freed = busy.begin()->second;
      vacant.emplace_hint(vacant.lower_bound(freed.bytes), freed.bytes, freed.offset);
    }
    Slot slot{total, round_up(lease.bytes, alignment)};
    // A small lease does not take a large slot that a later one would miss.
    const auto fit = vacant.lower_bound(slot.bytes);
    if (fit != vacant.end() && fit->first <= 4 * slot.bytes) {
      slot = {fit->second, fit->first};
      vacant.erase(fit);
    } else {
      // A loop over many slots that start a whole page apart would use one set of the cache for
      // all.
      total += slot.bytes + (slot.bytes > 0 && slot.bytes % 1024 == 0 ? alignment : 0);
      if (total > max_bytes) fail("the program's memory overflows; feed it fewer rows");
    }
    *lease.offset = slot.offset;
    busy.emplace(lease.last, slot);
  }
  return total;
}

}  // namespace weft::compiler
