#include <weft/io/tables/shards.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/names.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/prepare/encode.hpp>
#include <weft/models/prepare/fields.hpp>
#include <weft/models/prepare/rows_in_parts.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

constexpr Index max_encoded_elements = Index{1} << 31;
/// Squares and sums of scaled values must stay within f32.
constexpr double max_scaled = 1e15;
constexpr float missing = std::numeric_limits<float>::quiet_NaN();

class Encoder {
 public:
  Encoder(Table table, Notices& notices)
      : table_(std::move(table)), notices_(notices), rows_(table_.rows()), finder_(table_.names()) {
    std::iota(rows_.begin(), rows_.end(), 0);
  }

  [[nodiscard]] Index rows() const { return std::ssize(rows_); }
  [[nodiscard]] bool has(const Field& field) const { return finder_.find(field.name).has_value(); }

  [[nodiscard]] const Shard& shard() const { return table_.shard; }

  void keep_rows_with(const std::vector<Field>& targets) {
    const Index before = table_.shard.ranks ? table_.shard.total : rows();
    std::vector<std::int32_t> kept(before);
    std::iota(kept.begin(), kept.end(), 0);
    for (const Field& field : targets) {
      const Column column = whole_column(column_for(field), table_.shard);
      std::erase_if(kept, [&](Index row) { return column.is_missing(row); });
    }
    if (kept.empty())
      fail("{} has no row with a value for the target {}", table_.source,
           in_quotes(targets.at(0).name));
    if (std::ssize(kept) < before) {
      notices_.push_back(fmt::format("{}: left out {} without a target", table_.source,
                                     counted(before - std::ssize(kept), "row")));
    }
    std::tie(table_.shard, rows_) = table_.shard.select(kept);
  }

  /// A scaled number or a level for each row: NaN if it is missing, and -1 if it is unknown.
  std::vector<float> take(const Field& field) {
    Column& column = column_for(field);
    std::vector<float> values =
        field.is_categorical() ? levels_of(field, column.as_text()) : numbers_of(field, column);
    note_surprises(field, column, values);
    // This frees its values, and catches a second field that would take the same column.
    column = Column::unusable(
        column.name(), column.size(), Column::Kind::faulty,
        fmt::format("{} has only one column {}, but the model needs two that differ in case",
                    table_.source, in_quotes(column.name())));
    return values;
  }

 private:
  Column& column_for(const Field& field) {
    return table_.columns[position_in(table_, field.name, finder_)];
  }

  /// Points out a column that cannot mean what it meant in training.
  void note_surprises(const Field& field, const Column& column, std::span<const float> values) {
    const auto note = [&](const std::string& text) {
      notices_.push_back(
          fmt::format("{}, column {}: {}", table_.source, in_quotes(column.name()), text));
    };
    if (table_.shard.ranks || values.empty()) return;
    if (std::ranges::all_of(values, [](float x) { return std::isnan(x); })) {
      if (values.size() > 1) note("every value is missing");
    } else if (field.unit == "%" && column.unit().empty() &&
               std::ranges::any_of(values,
                                   [&](float z) { return std::abs(field.unscaled(z)) > 1; })) {
      note("it had % in training but has none here, so 12 is read as 1200%");
    } else if (!field.is_categorical() && !column.unit().empty() && column.unit() != field.unit &&
               (column.unit() == "%" || !field.unit.empty())) {
      note(fmt::format("it has {} here, but had {} in training", column.unit(),
                       field.unit.empty() ? "no unit" : printable(field.unit)));
    }
  }

  [[nodiscard]] std::vector<float> numbers_of(const Field& field, const Column& column) const {
    std::vector<double> parsed;
    if (column.kind() == Column::Kind::text) {
      for (const std::string& level : column.levels()) {
        const std::optional<Number> number = parse_number(level);
        if (!number)
          fail("{}, column {}: {} is not a number", table_.source, in_quotes(column.name()),
               in_quotes(level));
        parsed.push_back(number->value);
      }
    }
    const std::span<const double> numbers =
        column.kind() == Column::Kind::text ? std::span<const double>(parsed) : column.numbers();
    std::vector<float> values(rows_.size(), missing);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Index source =
          column.kind() == Column::Kind::text ? column.codes()[rows_[i]] : rows_[i];
      if (source < 0 || std::isnan(numbers[source])) continue;
      const double scaled = field.scaled(numbers[source]);
      if (!(std::abs(scaled) <= max_scaled)) {
        fail(
            "{} row {}, column {}: {} is too large to compute with, beside the values that the "
            "scaling was made for",
            table_.source, rows_[i] + 1, in_quotes(column.name()), numbers[source]);
      }
      values[i] = static_cast<float>(scaled);
    }
    return values;
  }

  std::vector<float> levels_of(const Field& field, const Column& column) {
    const std::vector<std::int32_t> matches = match_levels(field, column);
    const std::span<const std::int32_t> codes = column.codes();
    std::vector<float> values(rows_.size(), missing);
    Index unknown = 0;
    std::string example;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::int32_t code = codes[rows_[i]];
      if (code < 0) continue;
      values[i] = static_cast<float>(matches[code]);
      if (matches[code] < 0 && unknown++ == 0) example = column.levels()[code];
    }
    if (unknown > 0) {
      notices_.push_back(fmt::format("{}, column {}: {} not seen in training, such as {}",
                                     table_.source, in_quotes(column.name()),
                                     counted(unknown, "value"), in_quotes(example)));
    }
    return values;
  }

  Table table_;
  Notices& notices_;
  std::vector<std::int32_t> rows_;
  NameFinder finder_;
};

/// Writes one value as the field's inputs, which start as zeros.
void write_input(const Field& field, float value, float* to) {
  if (!field.is_categorical()) {
    *to = std::isnan(value) ? static_cast<float>(field.scaled(field.mean)) : value;
    return;
  }
  if (std::isnan(value))
    value = field.levels.back().empty() ? static_cast<float>(field.levels.size() - 1) : -1;
  if (field.levels.size() == 2) {
    *to = value < 0 ? static_cast<float>(field.mean) : value;
  } else if (value >= 0 && field.levels.size() > 2) {
    to[static_cast<Index>(value)] = 1;
  }
}

Tensor inputs_of(const Schema& schema, const std::vector<std::vector<float>>& columns, Index first,
                 Index last) {
  const Index width = schema.width();
  if ((last - first) * width > max_encoded_elements) {
    fail(
        "{} rows of {} inputs are past the limit of 2^31 numbers; leave out columns with many "
        "values with {}",
        last - first, width, option("DataOptions::ignore"));
  }
  Tensor x = Tensor::zeros({last - first, width});
  float* to = x.elements<float>().data();
  for (Index row = first; row < last; ++row) {
    for (std::size_t i = 0; i < columns.size(); to += schema.inputs[i++].width())
      write_input(schema.inputs[i], columns[i][row], to);
  }
  return x;
}

Tensor encode_targets(const Schema& schema, Encoder& encoder, Targets use) {
  const bool numeric = schema.task == Task::regress;
  Tensor y = numeric ? Tensor::zeros({encoder.rows(), schema.targets.size()})
                     : Tensor::zeros({encoder.rows()}, DType::i32);
  for (std::size_t i = 0; i < schema.targets.size() && use != Targets::unused; ++i) {
    const Field& field = schema.targets[i];
    const std::vector<float> values =
        encoder.has(field) ? encoder.take(field) : std::vector(encoder.rows(), missing);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (numeric) {
        y.elements<float>()[row * schema.targets.size() + i] = values[row];
      } else {
        y.elements<std::int32_t>()[row] =
            std::isnan(values[row]) ? -1 : static_cast<std::int32_t>(values[row]);
      }
    }
  }
  return y;
}

bool varies_from(const Field& field, const Column& column) {
  if (field.is_categorical()) {
    const Column text = column.as_text();
    const std::vector<std::int32_t> matches = match_levels(field, text);
    return std::ranges::any_of(text.codes(),
                               [&](std::int32_t code) { return code >= 0 && matches[code] < 0; });
  }
  return column.kind() == Column::Kind::numbers &&
         std::ranges::any_of(column.numbers(), [&](double x) {
           // What passed for rounding then does so now.
           return std::abs(x - field.mean) >
                  std::min(0x1p-21 * std::abs(field.mean), 0.5) + 4 * field.deviation;
         });
}

}  // namespace

RowsInParts RowsInParts::of(const Dataset& data) {
  return {data.y, data.shard,
          [x = data.x](Index first, Index last) { return x.rows(first, last); }};
}

RowsInParts encode_in_parts(const Schema& schema, Table table, Targets targets, Notices& notices) {
  Encoder encoder(std::move(table), notices);
  if (targets == Targets::required) encoder.keep_rows_with(schema.targets);
  Tensor y = encode_targets(schema, encoder, targets);
  std::vector<std::vector<float>> columns;
  columns.reserve(schema.inputs.size());
  for (const Field& field : schema.inputs) columns.push_back(encoder.take(field));
  return {std::move(y), encoder.shard(),
          [&schema, columns = std::move(columns)](Index first, Index last) {
            return inputs_of(schema, columns, first, last);
          }};
}

Dataset encode(const Schema& schema, Table table, Targets targets, Notices& notices) {
  const RowsInParts rows = encode_in_parts(schema, std::move(table), targets, notices);
  return {rows.x(0, rows.y.shape()[0]), rows.y, rows.shard};
}

void require_constants_to_hold(const Schema& schema, const Table& table) {
  const NameFinder finder(table.names());
  const auto refuse = [&](const std::string& name, std::string_view state) {
    fail(
        "column {} was {} when the model was made, so it cannot learn from its values in {}; train "
        "a new model",
        in_quotes(name), state, table.source);
  };
  for (const std::string& name : schema.empty_columns) {
    const std::optional<std::size_t> position = finder.find(name);
    if (position && !whole_column(table.columns[*position], table.shard).is_blank())
      refuse(name, "empty");
  }
  for (const auto* fields : {&schema.inputs, &schema.targets}) {
    for (const Field& field : *fields) {
      const std::optional<std::size_t> position = finder.find(field.name);
      const bool was_constant = field.is_categorical()
                                    ? field.levels.size() == 1 && fields == &schema.inputs
                                    : field.factor == 0;
      if (was_constant && position &&
          varies_from(field, whole_column(table.columns[*position], table.shard)))
        refuse(field.name, "constant");
    }
  }
}

}  // namespace weft
