#include <weft/io/tables/table.hpp>
#include <weft/io/text/names.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace weft {

struct Column::Values {
  std::vector<double> numbers{};
  std::vector<std::int32_t> codes{};
  std::vector<std::string> levels{};
  std::string fault{};
  std::string unit{};
};

namespace {

/// A text column from any values: `spell` gives the text of those that are not `missing`.
template <class T, class Missing, class Spell>
Column coded(std::string name, std::span<const T> values, Missing missing, Spell spell) {
  std::map<T, std::int32_t> known;
  std::vector<std::int32_t> codes;
  std::vector<std::string> levels;
  codes.reserve(values.size());
  for (const T& value : values) {
    codes.push_back(missing(value) ? -1 : known.try_emplace(value, known.size()).first->second);
    if (known.size() > levels.size()) levels.push_back(spell(value));
  }
  return Column::of_codes(std::move(name), std::move(codes), std::move(levels));
}

std::string spelled(double number) { return fmt::format("{}", number == 0 ? 0 : number); }

template <class T>
std::vector<T> pick(const std::vector<T>& all, std::span<const Index> rows) {
  std::vector<T> picked(all.empty() ? 0 : rows.size());
  for (std::size_t i = 0; i < picked.size(); ++i) picked[i] = all[rows[i]];
  return picked;
}

[[noreturn]] void refuse_absent(const Table& table, std::string_view name) {
  fail("{} has no column {}; it has {}", table.source, in_quotes(name),
       list_in_quotes(table.names(), 12));
}

}  // namespace

Column::Column(std::string name, Index size, Kind kind, Values values)
    : name_(std::move(name)),
      size_(size),
      kind_(kind),
      values_(std::make_shared<const Values>(std::move(values))) {}

Column Column::of_numbers(std::string name, std::vector<double> numbers, std::string unit) {
  const Index size = std::ssize(numbers);
  return {std::move(name),
          size,
          Kind::numbers,
          {.numbers = std::move(numbers), .unit = std::move(unit)}};
}

Column Column::of_text(std::string name, const std::vector<std::string>& texts) {
  return coded(
      std::move(name), std::span(texts), [](const std::string& text) { return text.empty(); },
      std::identity());
}

Column Column::of_codes(std::string name, std::vector<std::int32_t> codes,
                        std::vector<std::string> levels) {
  for (const std::int32_t code : codes) {
    if (code < -1 || code >= std::ssize(levels))
      fail("column {}: code {} is not a level", in_quotes(name), code);
  }
  const Index size = std::ssize(codes);
  return {
      std::move(name), size, Kind::text, {.codes = std::move(codes), .levels = std::move(levels)}};
}

Column Column::unusable(std::string name, Index size, Kind kind, std::string fault) {
  return {std::move(name), size, kind, {.fault = std::move(fault)}};
}

const std::string& Column::unit() const { return values_->unit; }

void Column::require_usable() const {
  if (kind_ != Kind::numbers && kind_ != Kind::text) throw Error(values_->fault);
}

Elements<const double> Column::numbers() const {
  require_usable();
  if (kind_ != Kind::numbers)
    fail("column {} holds text, but numbers are needed", in_quotes(name_));
  return {values_->numbers, values_};
}

Elements<const std::int32_t> Column::codes() const {
  require_usable();
  if (kind_ != Kind::text) fail("column {} holds numbers, but text is needed", in_quotes(name_));
  return {values_->codes, values_};
}

const std::vector<std::string>& Column::levels() const {
  static_cast<void>(codes());
  return values_->levels;
}

bool Column::is_missing(Index row) const {
  if (row < 0 || row >= size_) fail("column {} has no row {}", in_quotes(name_), row);
  return kind_ == Kind::text ? codes()[row] < 0 : std::isnan(numbers()[row]);
}

bool Column::is_blank() const {
  return kind_ == Kind::numbers &&
         std::ranges::all_of(numbers(), [](double x) { return std::isnan(x); });
}

std::string Column::text(Index row) const {
  if (is_missing(row)) return "";
  return kind_ == Kind::text ? levels()[codes()[row]] : spelled(numbers()[row]);
}

Column Column::as_text() const {
  if (kind_ == Kind::text) return *this;
  return coded(name_, numbers(), [](double number) { return std::isnan(number); }, spelled);
}

Column Column::select(std::span<const Index> rows) const {
  for (const Index row : rows) {
    if (row < 0 || row >= size_) fail("column {} has no row {}", in_quotes(name_), row);
  }
  return {name_,
          std::ssize(rows),
          kind_,
          {pick(values_->numbers, rows), pick(values_->codes, rows), values_->levels,
           values_->fault, unit()}};
}

Index Table::rows() const {
  for (const Column& column : columns) {
    if (column.size() == columns[0].size()) continue;
    fail("{}: column {} has {} rows, but {} has {}", source, in_quotes(column.name()),
         column.size(), in_quotes(columns[0].name()), columns[0].size());
  }
  return columns.empty() ? 0 : columns[0].size();
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> all(columns.size());
  std::ranges::transform(columns, all.begin(), &Column::name);
  return all;
}

const Column* Table::find(std::string_view name) const {
  const auto same = std::ranges::find(columns, name, &Column::name);
  if (same != columns.end()) return &*same;
  const std::optional<std::size_t> like = NameFinder(names()).find(name);
  return like ? &columns[*like] : nullptr;
}

const Column& Table::operator[](std::string_view name) const {
  if (const Column* column = find(name)) return *column;
  refuse_absent(*this, name);
}

std::size_t position_in(const Table& table, std::string_view name, const NameFinder& finder) {
  if (const std::optional<std::size_t> position = finder.find(name)) return *position;
  refuse_absent(table, name);
}

Table Table::select(std::span<const Index> rows) const {
  Table part{.source = source, .missing_marks = missing_marks};
  for (const Column& column : columns) part.columns.push_back(column.select(rows));
  return part;
}

Table to_table(const Tensor& inputs, const Tensor& labels) {
  const Index rows = inputs.shape()[0];
  const Index width = inputs.shape().axes(1).size();
  Table table;
  dispatch(inputs.dtype(), [&]<class T>(T) {
    const std::span<const T> elements = inputs.elements<T>();
    for (Index column = 0; column < width; ++column) {
      std::vector<double> numbers(rows);
      for (Index row = 0; row < rows; ++row) numbers[row] = elements[row * width + column];
      table.columns.push_back(
          Column::of_numbers(fmt::format("x{}", column + 1), std::move(numbers)));
    }
  });
  if (labels.size() == 0) return table;
  if (labels.size() != rows)
    fail("there are {} rows, but labels of shape {}", rows, labels.shape());
  table.columns.push_back(Column::of_numbers("label", labels.to_vector<double>()));
  return table;
}

}  // namespace weft
