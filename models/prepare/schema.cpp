#include <weft/io/tables/shards.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/names.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/prepare/fields.hpp>
#include <weft/models/prepare/guesses.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace weft {
namespace {

constexpr std::size_t max_classes = 4096;
/// For an input, unless it is named as categorical; and if it is.
constexpr std::size_t max_levels = 1000;
constexpr std::size_t max_named_levels = 10'000;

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
      for (const std::string& name : finder.names_in(lists))
        columns.push_back(&table.columns[position_in(table, name, finder)]);
      return columns;
    };
    for (const Column* column : columns_in(options.ignore)) skipped_.insert(column->name());
    for (const Column* column : columns_in(options.categorical))
      categorical_.insert(column->name());
    for (const Column* column : columns_in(options.use)) {
      if (skipped_.contains(column->name()))
        fail("column {} cannot be both used and ignored", in_quotes(column->name()));
      wanted_.insert(column->name());
    }
    std::vector<const Column*> targets = columns_in(options.target);
    if (targets.empty() && options.task != Task::cluster) targets.push_back(&table.columns.back());
    for (const Column* target : targets) {
      targets_.push_back(whole_column(*target, table.shard));
      if (skipped_.insert(targets_.back().name()).second) continue;
      fail("column {} is the target, so it cannot be ignored or named twice; name another with {}",
           in_quotes(target->name()), option("DataOptions::target"));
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
    settle_counters(schema.inputs);
    schema.empty_columns = empty_;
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

  /// One of them stays if no other input varies.
  void settle_counters(std::vector<Field>& inputs) {
    const auto varies = [](const Field& field) {
      return field.levels.size() > 1 || field.deviation > 0;
    };
    if (!counters_.empty() && std::ranges::none_of(inputs, varies)) {
      inputs.push_back(counters_.back());
      counters_.pop_back();
    }
    for (const Field& counter : counters_) {
      notices_.push_back(fmt::format(
          "column {0} is left out: it only counts the rows; {1} keeps it", in_quotes(counter.name),
          option_listing("DataOptions::use", in_quotes(counter.name))));
    }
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
      fail("the target {} is {} in every row, so there is nothing to learn; name another with {}",
           name, in_quotes(field.levels[0]), option("DataOptions::target"));
    }
    if (field.levels.size() > max_classes) {
      fail("the target {} has {} classes, past the limit of {}; name another with {}", name,
           field.levels.size(), max_classes, option("DataOptions::target"));
    }
    const bool was_chosen = !options_.target.empty() || options_.task;
    if (!was_chosen && field.levels.size() > 20 && std::ranges::max(field.counts) == 1) {
      fail("the last column, {}, differs in every row, so it is no target; name one with {}", name,
           option("DataOptions::target"));
    }
    if (!field.from_numbers) return field;
    if (task == Task::classify &&
        std::ranges::any_of(column.numbers(), [](double x) { return std::abs(x) >= 0x1p53; })) {
      fail("the classes in {0} have too many digits to be told apart as numbers; pass {1}", name,
           option_listing("DataOptions::categorical", name));
    }
    if (std::ranges::any_of(column.numbers(),
                            [](double x) { return !std::isnan(x) && x != std::trunc(x); })) {
      notices_.push_back(fmt::format(
          "the classes in {0} are read as numbers, so 1.1 is 1.10; {1} keeps their spelling", name,
          option_listing("DataOptions::categorical", name)));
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
      if (std::isnan(field.mean)) {
        if (column.is_blank()) empty_.push_back(column.name());
        return leave_out("it is empty");
      }
      if (wanted_.contains(column.name())) return field;
      if (counts_the_rows(column)) {
        counters_.push_back(std::move(field));
        return std::nullopt;
      }
      if (looks_like_identifiers(column))
        return leave_out(fmt::format("it looks like an identifier; {} keeps it",
                                     option_listing("DataOptions::use", in_quotes(column.name()))));
      note_odd_numbers(field, column, notices_);
      return field;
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
      return leave_out(
          fmt::format("its {} different values look like identifiers or free text; {} keeps it",
                      levels, option("DataOptions::categorical")));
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
  std::vector<std::string> empty_;
};

}  // namespace

std::string to_string(Task task) {
  switch (task) {
    case Task::classify: return "classify";
    case Task::regress: return "regress";
    case Task::cluster: return "cluster";
  }
  fail("the task {} is unknown", static_cast<int>(task));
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
