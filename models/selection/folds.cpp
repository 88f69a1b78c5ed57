#include <weft/graph/random.hpp>
#include <weft/io/text/names.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/selection/folds.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

namespace weft {
namespace {

/// A column's number or code in each of the rows.
std::vector<double> values_in(const Column& column, const std::vector<Index>& rows) {
  const Column part = column.select(rows);
  if (part.kind() == Column::Kind::text) return {part.codes().begin(), part.codes().end()};
  return {part.numbers().begin(), part.numbers().end()};
}

/// A hash of each row's inputs. Two rows that it fails to tell apart would merely share a fold.
std::vector<std::uint64_t> hashes_of(const Table& table, const Schema& schema,
                                     const std::vector<Index>& rows) {
  std::vector<std::uint64_t> hashes(rows.size());
  const NameFinder finder(table.names());
  for (const Field& field : schema.inputs) {
    const Column& column = table.columns[position_in(table, field.name, finder)];
    for (auto hash = hashes.begin(); const double x : values_in(column, rows)) {
      // Equal values need equal bits: all NaNs become one number, and adding 0 turns -0 into 0.
      const double plain = std::isnan(x) ? INFINITY : x + 0.0;
      *hash = Random(*hash).split(std::bit_cast<std::uint64_t>(plain)).bits();
      ++hash;
    }
  }
  return hashes;
}

/// Gives each of a very common row's copies a hash of its own, and says whether there was one. New
/// rows will repeat it too, and to hold all its copies out at once would change what there is to
/// learn.
bool part_common_rows(std::vector<std::uint64_t>& hashes) {
  std::unordered_map<std::uint64_t, Index> copies;
  for (const std::uint64_t hash : hashes) ++copies[hash];
  const Index rows = std::ssize(hashes);
  const Index most = std::max(rows / 10, 3 * rows / std::ssize(copies));
  bool found = false;
  for (Index row = 0; row < rows; ++row) {
    if (copies[hashes[row]] <= most) continue;
    hashes[row] = row;
    found = true;
  }
  return found;
}

/// Numbers the different hashes in the order in which they first come.
std::vector<Index> groups_of(const std::vector<std::uint64_t>& hashes) {
  std::unordered_map<std::uint64_t, Index> known;
  std::vector<Index> groups;
  groups.reserve(hashes.size());
  for (const std::uint64_t hash : hashes)
    groups.push_back(known.try_emplace(hash, known.size()).first->second);
  return groups;
}

/// How many different rows the inputs' values could make, if each input has only a few.
double possible_rows(const Schema& schema) {
  double count = 1;
  for (const Field& field : schema.inputs) {
    const std::size_t values = field.is_categorical() ? field.levels.size() : field.values.size();
    count *= values > 0 ? static_cast<double>(values) : INFINITY;
  }
  return count;
}

}  // namespace

std::vector<Index> stratified_folds(const std::vector<double>& strata, Index folds,
                                    std::uint64_t seed) {
  if (folds < 1) fail("there must be at least one fold, not {}", folds);
  std::vector<std::int32_t> order(strata.size());
  std::iota(order.begin(), order.end(), 0);
  Random random = Random(seed).split("folds");
  random.shuffle(order);
  std::ranges::stable_sort(order, {}, [&](std::int32_t row) { return strata[row]; });
  // Each run of `folds` like rows is dealt out in an order of its own.
  std::vector<std::int32_t> deal(folds);
  std::iota(deal.begin(), deal.end(), 0);
  std::vector<Index> fold_of(strata.size());
  for (Index i = 0; i < std::ssize(order); ++i) {
    if (i % folds == 0 && (i == 0 || strata[order[i]] != strata[order[i - 1]]))
      random.shuffle(deal);
    fold_of[order[i]] = deal[i % folds];
  }
  return fold_of;
}

std::vector<Index> folds_for(const Table& table, const Schema& schema,
                             const std::vector<Index>& rows, Index folds, std::uint64_t seed,
                             Notices& notices) {
  const std::vector<double> targets = values_in(table[schema.targets[0].name], rows);
  std::vector<std::uint64_t> hashes = hashes_of(table, schema, rows);
  const bool must_repeat =
      possible_rows(schema) <= std::min(20.0, static_cast<double>(rows.size()) / 2);
  bool has_common_rows = must_repeat;
  if (must_repeat) {
    std::iota(hashes.begin(), hashes.end(), 0);
  } else {
    has_common_rows = part_common_rows(hashes);
  }
  if (has_common_rows)
    notices.emplace_back(
        "some inputs are so common that new rows will repeat them, so they are in every fold");
  std::vector<Index> groups = groups_of(hashes);
  std::vector<double> strata;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (groups[i] == std::ssize(strata)) strata.push_back(targets[i]);
  }
  const bool repeats = strata.size() < rows.size();
  if (folds > std::ssize(strata)) {
    fail("{} cannot fill {} folds; lower {}",
         counted(std::ssize(strata), repeats ? "different row" : "row"), folds,
         option("CompareOptions::folds"));
  }
  std::map<double, Index> sizes;
  for (const double stratum : schema.has_labels() ? strata : std::vector<double>())
    ++sizes[stratum];
  if (schema.has_labels() &&
      std::ranges::count_if(sizes, [](const auto& size) { return size.second > 1; }) < 2) {
    fail("cross-validation needs two classes of {} with at least two {}rows each",
         in_quotes(schema.targets[0].name), repeats ? "different " : "");
  }
  if (repeats) {
    notices.push_back(fmt::format("{} the inputs of an earlier row; equal rows share a fold",
                                  counted(std::ssize(rows) - std::ssize(strata), "row") +
                                      (rows.size() == strata.size() + 1 ? " repeats" : " repeat")));
  }
  const std::vector<Index> fold_of_group = stratified_folds(strata, folds, seed);
  for (Index& group : groups) group = fold_of_group[group];
  return groups;
}

}  // namespace weft
