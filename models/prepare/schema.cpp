#include <weft/io/shards.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/names.hpp>
#include <weft/io/text/words.hpp>
#include <weft/models/prepare/fields.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

namespace weft {
namespace {

constexpr std::size_t max_classes = 4096;
/// For an input, unless it is named as categorical; and if it is.
constexpr std::size_t max_levels = 1000;
constexpr std::size_t max_named_levels = 10'000;

bool is_whole(double x) { return x == std::trunc(x); }

/// Up to 20 whole numbers that repeat; or up to 1000 that count up from 0 or 1 about equally often.
bool looks_like_classes(const Column& column) {
  std::map<double, Index> counts;
  Index rows = 0;
  for (const double x : column.numbers()) {
    if (std::isnan(x)) continue;
    if (!is_whole(x) || counts.size() > 1000) return false;
    ++counts[x];
    ++rows;
  }
  const Index distinct = std::ssize(counts);
  if (distinct <= 2 || (distinct <= 20 && rows >= 3 * distinct)) return true;
  const double first = counts.begin()->first;
  const bool consecutive = (first == 0 || first == 1) &&
                           counts.rbegin()->first - first + 1 == static_cast<double>(distinct);
  return consecutive && std::all_of(counts.begin(), counts.end(), [&](const auto& entry) {
           return entry.second >= std::max<Index>(5, rows / distinct / 2);
         });
}

/// Whole numbers that never repeat, under a name such as "id", "customer_id" or "PassengerId".
bool looks_like_identifiers(const Column& column) {
  const std::string name = folded(column.name());
  const std::set<std::string> usual{"id", "index", "row",      "no",        "no.",
                                    "nr", "#",     "rownames", "unnamed 1", "unnamed: 0"};
  // As in "CustomerID", but not in a word that is all capitals, such as "PAID".
  const bool capital_suffix = column.name().ends_with("ID") &&
                              std::isupper(static_cast<unsigned char>(column.name()[1])) == 0;
  const bool named = usual.contains(name) || name.ends_with("_id") || name.ends_with(" id") ||
                     column.name().ends_with("Id") || capital_suffix;
  if (!named || column.size() < 3 ||
      !std::all_of(column.numbers().begin(), column.numbers().end(), is_whole))
    return false;
  std::vector<double> sorted(column.numbers().begin(), column.numbers().end());
  std::sort(sorted.begin(), sorted.end());
  return std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end();
}

/// Whether it runs 0, 1, 2, ... or 1, 2, 3, ... In a table that is sorted by its target, such a
/// column gives the target away. Fewer than five rows might do so by chance.
bool counts_the_rows(const Column& column) {
  const std::span<const double> numbers = column.numbers();
  return numbers.size() >= 5 && (numbers[0] == 0 || numbers[0] == 1) &&
         std::ranges::adjacent_find(numbers, [](double a, double b) { return b != a + 1; }) ==
             numbers.end();
}

/// Points out levels that may be slips of the keyboard.
void note_odd_levels(const Field& field, bool is_target, Notices& notices) {
  std::map<std::string, std::string> seen;
  std::vector<std::string> lonely;
  for (std::size_t i = 0; i < field.levels.size(); ++i) {
    const std::string& level = field.levels[i];
    if (is_target && field.counts[i] == 1) lonely.push_back(level);
    const auto [twin, is_new] =
        seen.emplace(folded(level.substr(0, level.find_last_not_of('.') + 1)), level);
    if (is_new) continue;
    notices.push_back(fmt::format("column {} has both {} and {}, which count as different values",
                                  in_quotes(field.name), in_quotes(twin->second),
                                  in_quotes(level)));
  }
  if (lonely.empty()) return;
  notices.push_back(fmt::format("the target {} has only one row of {}", in_quotes(field.name),
                                list_in_quotes(lonely)));
}

/// Of a sharded table it sees one whole column at a time, so every rank reaches the same schema.
class Inference {
 public:
  Inference(const Table& table, const DataOptions& options, Notices& notices)
      : table_(table),
        options_(options),
        notices_(notices),
        used_(table.shard.ranks ? table.shard.total : table.rows(), true) {
    if (used_.empty() || table.columns.empty()) fail("{} has no rows", table.source);
    const NameFinder finder(table.names());
    const auto columns_in = [&](const std::vector<std::string>& lists) {
      std::vector<const Column*> columns;
      for (const std::string& name : finder.names_in(lists)) {
        const std::optional<std::size_t> position = finder.find(name);
        columns.push_back(position ? &table.columns[*position] : &table[name]);
      }
      return columns;
    };
    for (const Column* column : columns_in(options.ignore)) skipped_.insert(column->name());
    for (const Column* column : columns_in(options.categorical))
      categorical_.insert(column->name());
    for (const Column* column : columns_in(options.use)) wanted_.insert(column->name());
    std::vector<const Column*> targets = columns_in(options.target);
    if (targets.empty() && options.task != Task::cluster) targets.push_back(&table.columns.back());
    for (const Column* target : targets) {
      targets_.push_back(whole_column(*target, table.shard));
      if (skipped_.insert(targets_.back().name()).second) continue;
      fail(
          "column {} is the target, so it cannot be ignored or named twice; name another with "
          "--target",
          in_quotes(target->name()));
    }
  }

  Schema schema() {
    Schema schema{.task = options_.task ? *options_.task : likely_task(),
                  .missing_marks = table_.missing_marks};
    if (schema.task != Task::cluster) drop_rows_without_target();
    if (schema.task != Task::regress && targets_.size() > 1)
      fail("only numbers can be several targets; name one column of classes");
    for (const Column& target : targets_)
      schema.targets.push_back(target_field(target, schema.task));
    const std::size_t earlier_notices = notices_.size();
    for (const Column& column : table_.columns) {
      if (skipped_.contains(column.name())) continue;
      if (std::optional<Field> field = input_field(whole_column(column, table_.shard)))
        schema.inputs.push_back(std::move(*field));
    }
    if (schema.inputs.empty() && !counters_.empty()) {
      schema.inputs.push_back(counters_.back());
      counters_.pop_back();
    }
    for (const Field& counter : counters_) {
      notices_.push_back(
          fmt::format("column {0} is left out: it only counts the rows; --use {0} keeps it",
                      in_quotes(counter.name)));
    }
    if (schema.inputs.empty()) {
      fail("{} has no column to learn from{}", table_.source,
           notices_.size() > earlier_notices ? ": " + notices_.back() : " beside the target");
    }
    for (const Field& field : schema.targets) note_odd_levels(field, true, notices_);
    for (const Field& field : schema.inputs) note_odd_levels(field, false, notices_);
    return schema;
  }

 private:
  [[nodiscard]] Task likely_task() const {
    if (targets_.size() > 1) return Task::regress;
    const Column& target = targets_[0];
    const bool classes = target.kind() == Column::Kind::text ||
                         categorical_.contains(target.name()) || looks_like_classes(target);
    return classes ? Task::classify : Task::regress;
  }

  void drop_rows_without_target() {
    for (const Column& target : targets_) {
      for (Index row = 0; row < target.size(); ++row)
        used_[row] = used_[row] && !target.is_missing(row);
    }
    if (std::find(used_.begin(), used_.end(), true) != used_.end()) return;
    fail("{} has no row with a value for the target {}", table_.source,
         in_quotes(targets_[0].name()));
  }

  [[nodiscard]] Field target_field(const Column& column, Task task) const {
    if (task == Task::regress) {
      return numeric_field(column, used_,
                           options_.scale == Scaling::none ? Scaling::none : Scaling::standard);
    }
    Field field = categorical_field(column, used_, false);
    const std::string name = in_quotes(column.name());
    if (field.levels.empty()) fail("the target {} has no values", name);
    if (field.levels.size() == 1 && task == Task::classify) {
      fail(
          "the target {} is {} in every row, so there is nothing to learn; name another with "
          "--target",
          name, in_quotes(field.levels[0]));
    }
    if (field.levels.size() > max_classes) {
      fail("the target {} has {} classes, past the limit of {}; name another with --target", name,
           field.levels.size(), max_classes);
    }
    const bool was_chosen = !options_.target.empty() || options_.task;
    if (!was_chosen && field.levels.size() > 20 && std::ranges::max(field.counts) == 1) {
      fail("the last column, {}, differs in every row, so it is no target; name one with --target",
           name);
    }
    if (!field.from_numbers) return field;
    if (task == Task::classify &&
        std::ranges::any_of(column.numbers(), [](double x) { return std::abs(x) >= 0x1p53; })) {
      fail(
          "the classes in {0} have too many digits to be told apart as numbers; pass --categorical "
          "{0}",
          name);
    }
    if (std::ranges::any_of(column.numbers(),
                            [](double x) { return !std::isnan(x) && !is_whole(x); })) {
      notices_.push_back(
          fmt::format("the classes in {0} are read as numbers, so 1.1 is 1.10; --categorical {0} "
                      "keeps their spelling",
                      name));
    }
    return field;
  }

  std::optional<Field> input_field(const Column& column) {
    const auto leave_out = [&](std::string_view reason) {
      notices_.push_back(
          fmt::format("column {} is left out: {}", in_quotes(column.name()), reason));
      return std::nullopt;
    };
    const bool named = categorical_.contains(column.name()) ||
                       (wanted_.contains(column.name()) && column.kind() != Column::Kind::numbers);
    if (column.kind() == Column::Kind::too_varied && !named)
      return leave_out("it looks like identifiers or free text");
    if (column.kind() != Column::Kind::text && !named) {
      Field field = numeric_field(column, used_, options_.scale);
      if (std::isnan(field.mean)) return leave_out("it is empty");
      if (wanted_.contains(column.name())) return field;
      if (counts_the_rows(column)) {
        counters_.push_back(std::move(field));
        return std::nullopt;
      }
      if (!looks_like_identifiers(column)) return field;
      return leave_out(
          fmt::format("it looks like an identifier; --use {} keeps it", in_quotes(column.name())));
    }
    Field field = categorical_field(column, used_, true);
    const std::size_t levels = field.levels.size();
    if (levels == 0) return leave_out("it is empty");
    if (levels > max_named_levels && named) {
      fail("column {} has {} different values, past the limit of {}", in_quotes(column.name()),
           levels, max_named_levels);
    }
    if (named) return field;
    const auto is_date = [](const std::string& level) {
      return level.empty() || looks_like_date(level);
    };
    if (std::all_of(field.levels.begin(), field.levels.end(), is_date))
      return leave_out("it holds dates");
    const auto singles =
        static_cast<std::size_t>(std::count(field.counts.begin(), field.counts.end(), 1));
    if (levels > max_levels || (levels > 20 && 4 * singles > 3 * levels) ||
        ((levels > 4 || column.name() == "rownames") && singles == levels)) {
      return leave_out(fmt::format(
          "its {} different values look like identifiers or free text; --categorical keeps it",
          levels));
    }
    return field;
  }

  const Table& table_;
  const DataOptions& options_;
  Notices& notices_;
  std::vector<bool> used_;
  std::vector<Column> targets_;
  std::set<std::string> skipped_;
  std::set<std::string> categorical_;
  std::set<std::string> wanted_;
  /// These are inputs only if nothing else is.
  std::vector<Field> counters_;
};

}  // namespace

std::string to_string(Task task) {
  constexpr std::array names{"classify", "regress", "cluster"};
  return names.at(static_cast<std::size_t>(task));
}

Index Schema::width() const {
  Index total = 0;
  for (const Field& field : inputs) total += field.width();
  return total;
}

std::vector<Field> Schema::features() const {
  std::vector<Field> all;
  for (const Field& field : inputs) {
    if (!field.is_categorical()) all.push_back(field);
    for (std::size_t i = field.levels.size() == 2 ? 1 : 0; i < field.levels.size(); ++i) {
      all.push_back({.name = field.name + "=" + (field.levels[i].empty() ? "?" : field.levels[i]),
                     .mean = field.mean});
    }
  }
  return all;
}

Schema infer_schema(const Table& table, const DataOptions& options, Notices& notices) {
  return Inference(table, options, notices).schema();
}

}  // namespace weft
