#include <weft/io/tables/shards.hpp>

#include <algorithm>
#include <map>

namespace weft {
namespace {

Column whole_text(const Column& local, const Shard& shard) {
  std::string own;
  for (const std::string& level : local.levels()) own.append(level).push_back('\0');
  std::map<std::string, std::int32_t> positions;
  std::vector<std::string> levels;
  for (std::string_view rest : shard.ranks->gather(own)) {
    while (!rest.empty()) {
      const std::string level(rest.substr(0, rest.find('\0')));
      rest.remove_prefix(level.size() + 1);
      if (positions.emplace(level, levels.size()).second) levels.push_back(level);
    }
  }
  // Counted from 1, so that the other ranks' zeros add nothing.
  std::vector<std::int32_t> codes(shard.total);
  for (Index row = 0; row < local.size(); ++row) {
    if (!local.is_missing(row))
      codes.at(shard.numbers[row]) = positions.at(local.levels()[local.codes()[row]]) + 1;
  }
  shard.ranks->add_up(codes);
  for (std::int32_t& code : codes) --code;
  return Column::of_codes(local.name(), std::move(codes), std::move(levels));
}

}  // namespace

Column whole_column(const Column& local, const Shard& shard) {
  if (!shard.ranks) return local;
  if (local.size() != std::ssize(shard.numbers))
    fail("a table has {} rows, but its shard has {}", local.size(), shard.numbers.size());
  // Each rank tells its kind, and then any fault.
  std::string state(1, static_cast<char>(local.kind()));
  try {
    local.require_usable();
  } catch (const Error& error) {
    state += error.what();
  }
  // The later a kind is declared, the more it says about the whole.
  const std::string worst = std::ranges::max(shard.ranks->gather(state));
  const auto kind = static_cast<Column::Kind>(worst[0]);
  if (kind == Column::Kind::text) return whole_text(local.as_text(), shard);
  if (kind != Column::Kind::numbers)
    return Column::unusable(local.name(), shard.total, kind, worst.substr(1));
  std::vector<double> numbers(shard.total);
  for (Index row = 0; row < local.size(); ++row)
    numbers.at(shard.numbers[row]) = local.numbers()[row];
  shard.ranks->add_up(numbers);
  return Column::of_numbers(local.name(), std::move(numbers), local.unit());
}

}  // namespace weft
