#include <weft/graph/ranks.hpp>

namespace weft {

Shard Shard::dealt(std::shared_ptr<const Ranks> ranks, Index total) {
  if (!ranks) return {};
  Shard shard{std::move(ranks), {}, total};
  for (Index row = shard.ranks->rank(); row < total; row += shard.ranks->count())
    shard.numbers.push_back(static_cast<std::int32_t>(row));
  return shard;
}

std::vector<std::int32_t> Shard::local_positions() const {
  std::vector<std::int32_t> positions(total, -1);
  for (std::int32_t local = 0; local < std::ssize(numbers); ++local) {
    if (numbers[local] < 0 || numbers[local] >= total)
      fail("a shard has row {} of a whole of {}", numbers[local], total);
    positions[numbers[local]] = local;
  }
  return positions;
}

std::pair<Shard, std::vector<std::int32_t>> Shard::select(
    std::span<const std::int32_t> chosen) const {
  if (!ranks) return {{}, {chosen.begin(), chosen.end()}};
  const std::vector<std::int32_t> positions = local_positions();
  std::pair<Shard, std::vector<std::int32_t>> result{{ranks, {}, std::ssize(chosen)}, {}};
  for (std::int32_t i = 0; i < std::ssize(chosen); ++i) {
    if (positions.at(chosen[i]) < 0) continue;
    result.first.numbers.push_back(i);
    result.second.push_back(positions[chosen[i]]);
  }
  return result;
}

}  // namespace weft
