#include <weft/graph/random.hpp>
#include <weft/io/text/words.hpp>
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

/// For each row, the number of its inputs among all different ones, in the order of their first
/// rows. Two rows that 64 bits fail to tell apart would merely share a fold.
std::vector<Index> groups_of(const Table& table, const Schema& schema,
                             const std::vector<Index>& rows) {
  std::vector<std::uint64_t> hashes(rows.size());
  auto field = schema.inputs.begin();
  for (const Column& column : table.columns) {
    if (field == schema.inputs.end() || column.name() != field->name) continue;
    ++field;
    for (auto hash = hashes.begin(); const double x : values_in(column, rows)) {
      const double plain = std::isnan(x) ? INFINITY : x + 0.0;
      *hash = Random(*hash).split(std::bit_cast<std::uint64_t>(plain)).bits();
      ++hash;
    }
  }
  std::unordered_map<std::uint64_t, Index> known;
  std::vector<Index> groups;
  groups.reserve(rows.size());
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
  std::vector<Index> groups(rows.size());
  if (2 * possible_rows(schema) <= static_cast<double>(rows.size())) {
    // New rows will then repeat old ones too, and holding a whole kind of row out would be unfair.
    std::iota(groups.begin(), groups.end(), 0);
    notices.emplace_back(
        "the inputs have so few values that rows must repeat, so equal rows may be in different "
        "folds");
  } else {
    groups = groups_of(table, schema, rows);
  }
  std::vector<double> strata;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (groups[i] == std::ssize(strata)) strata.push_back(targets[i]);
  }
  const bool repeats = strata.size() < rows.size();
  if (folds > std::ssize(strata)) {
    fail("{} cannot fill {} folds; lower --folds",
         counted(std::ssize(strata), repeats ? "different row" : "row"), folds);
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
