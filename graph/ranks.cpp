#include <weft/graph/error.hpp>
#include <weft/graph/ranks.hpp>

#include <algorithm>

namespace weft {

void Ranks::require_same(std::string_view subject, const std::string& lines) const {
  const std::vector<std::string> all = gather(lines);
  const auto odd = std::ranges::adjacent_find(all, std::not_equal_to());
  if (odd == all.end()) return;
  const auto place =
      static_cast<std::size_t>(std::ranges::mismatch(odd[0], odd[1]).in1 - odd->begin());
  const std::size_t start = place == 0 ? 0 : odd->rfind('\n', place - 1) + 1;
  const auto line_of = [&](const std::string& text) {
    return text.substr(start, text.find('\n', start) - start);
  };
  fail(
      "the ranks disagree about {}: rank 0 has \"{:.200}\", but rank {} has \"{:.200}\"; give all "
      "the same",
      subject, line_of(odd[0]), odd - all.begin() + 1, line_of(odd[1]));
}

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
