#include <weft/io/limits.hpp>
#include <weft/io/text/names.hpp>
#include <weft/io/text/table_builder.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>

#include <set>

namespace weft {
namespace {

std::set<std::string> loose_names_in(const std::vector<std::string>& lists,
                                     const NameFinder& finder) {
  std::set<std::string> names;
  for (const std::string& name : finder.names_in(lists)) names.insert(loose_name(name));
  return names;
}

}  // namespace

void require_table_size(const Lines& lines, Index rows, Index columns) {
  if (columns > limits::columns)
    fail("{} has more than the limit of {} columns", lines.name(), limits::columns);
  if (rows * columns > limits::cells)
    fail("{} has more than the limit of {} cells", lines.name(), limits::cells);
}

TableBuilder::TableBuilder(const Lines& lines, std::vector<ColumnPlan> plans,
                           const ReadOptions& options)
    : options_(options), marks_(options) {
  std::set<std::string> names;
  for (ColumnPlan& plan : plans) {
    plan.name = normalized(plan.name);
    if (!names.insert(plan.name).second)
      fail("{} has two columns named {}; rename one", lines.name(), in_quotes(plan.name));
  }
  const NameFinder finder({names.begin(), names.end()});
  const std::set<std::string> texts = loose_names_in(options.categorical, finder);
  const std::set<std::string> numbers = loose_names_in(options.numeric, finder);
  for (ColumnPlan& plan : plans) {
    const std::string name = loose_name(plan.name);
    // Two columns that differ in case alone may be asked for both ways; then their cells decide.
    plan.is_asked_for = texts.contains(name) != numbers.contains(name);
    plan.keeps_varied_text = plan.is_asked_for || options.keeps_varied_text;
    if (plan.is_asked_for) plan.holds = texts.contains(name) ? Holds::text : Holds::numbers;
    if (plan.is_asked_for && plan.doubt == Doubt::list) plan.doubt = Doubt::grouping;
    columns_.emplace_back(lines, marks_, std::move(plan));
  }
}

Table TableBuilder::finish(Index rows) && {
  Table table{.shard = Shard::dealt(options_.ranks, rows)};
  for (ColumnBuilder& column : columns_)
    table.columns.push_back(std::move(column).finish(table.notices));
  return table;
}

}  // namespace weft
