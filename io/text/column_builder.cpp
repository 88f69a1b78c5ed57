#include <weft/io/limits.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/column_builder.hpp>
#include <weft/io/text/words.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// The most text that the different values of a column may add up to, unless it was asked for.
constexpr Index max_level_bytes = Index{1} << 24;

}  // namespace

ColumnWishes::ColumnWishes(const ReadOptions& options)
    : literal(options.literal), keeps_varied_text(options.keeps_varied_text) {
  for (const std::string& name : options.categorical) as_text.insert(lowered(name));
  for (const std::string& name : options.numeric) as_numbers.insert(lowered(name));
}

ColumnBuilder::ColumnBuilder(const Lines& lines, std::string name, Holds holds,
                             const ColumnWishes& wishes)
    : lines_(&lines), name_(std::move(name)), holds_(holds) {
  const bool as_text = wishes.as_text.contains(lowered(name_));
  const bool as_numbers = wishes.as_numbers.contains(lowered(name_));
  // Two columns that differ in case alone may be wished for both ways; then their cells decide.
  named_ = as_text != as_numbers;
  unbounded_ = named_ || wishes.keeps_varied_text;
  if (named_) holds_ = as_text ? Holds::text : Holds::numbers;
  for (const std::string& text : wishes.literal) take_literally(text);
}

void ColumnBuilder::take_literally(const std::string& text) {
  if (holds_ == Holds::text && !text.empty() && is_missing_mark(text)) literal_marks_.insert(text);
}

void ColumnBuilder::set_decimal_mark(char mark, bool in_doubt) {
  mark_ = mark;
  mark_in_doubt_ = in_doubt;
}

void ColumnBuilder::reserve(Index rows) {
  if (holds_ == Holds::numbers) numbers_.reserve(rows);
  if (holds_ == Holds::text) codes_.reserve(rows);
}

void ColumnBuilder::add(std::string_view cell, Index line) {
  if (std::ssize(cell) > limits::cell_bytes) {
    fail("{}, column {}: a cell is longer than the limit of {} MiB", lines_->place(line),
         in_quotes(name_), limits::cell_bytes >> 20);
  }
  if (fault_.empty() && (!is_missing_mark(cell) || literal_marks_.contains(cell))) {
    has_values_ = true;
    if (holds_ == Holds::unknown) {
      holds_ = is_number(cell) ? Holds::numbers : Holds::text;
    }
    if (holds_ == Holds::numbers) {
      add_number(cell, line);
    } else {
      add_text(cell, line);
    }
  }
  ++size_;
}

void ColumnBuilder::add_number(std::string_view cell, Index line) {
  const auto refuse = [&](std::string_view reason) {
    give_up(Column::Kind::faulty, line, fmt::format("{} {}", in_quotes(cell), reason));
  };
  const std::optional<Number> number = parse_number(cell, mark_);
  if (!number || mark_in_doubt_) {
    const std::optional<Number> other = parse_number(cell, mark_ == '.' ? ',' : '.');
    if (other && !number) {
      return refuse(fmt::format(
          "does not have the decimal mark '{}' of the other numbers; fix it or pass --decimal",
          mark_));
    }
    if (other && other->value != number->value) {
      return refuse(fmt::format("could be {} or {}; pass --decimal point or --decimal comma",
                                number->value, other->value));
    }
    if (!number) {
      return refuse(named_ ? "is not a number; fix it or leave it empty"
                           : fmt::format("is not a number; fix it or pass --categorical {}",
                                         in_quotes(name_)));
    }
  }
  if (number->value != 0 && unit_ != number->unit) {
    if (unit_) return refuse("is not in the unit of the numbers before it; write them all alike");
    unit_ = number->unit;
  }
  if (std::ssize(numbers_) < size_) numbers_.resize(size_, std::nan(""));
  numbers_.push_back(number->value);
}

void ColumnBuilder::add_text(std::string_view cell, Index line) {
  if (cell.find(no_break_space) != std::string_view::npos) {
    return add_text(with_plain_spaces(cell), line);
  }
  auto level = levels_.find(cell);
  if (level == levels_.end()) {
    level_bytes_ += std::ssize(cell);
    if (!unbounded_ && (std::ssize(levels_) == limits::levels || level_bytes_ > max_level_bytes)) {
      return give_up(Column::Kind::too_varied, line,
                     "there are too many different texts to be categories");
    }
    level = levels_.emplace(cell, levels_.size()).first;
  }
  codes_.resize(size_, -1);
  codes_.push_back(level->second);
}

void ColumnBuilder::give_up(Column::Kind kind, Index line, const std::string& reason) {
  fault_kind_ = kind;
  fault_ = fmt::format("{}, column {}: {}", lines_->place(line), in_quotes(name_), reason);
  numbers_ = std::vector<double>();
  codes_ = std::vector<std::int32_t>();
  levels_ = decltype(levels_)();
}

Column ColumnBuilder::finish() && {
  if (!fault_.empty()) return Column::unusable(name_, size_, fault_kind_, fault_);
  if (holds_ != Holds::text || !has_values_) {
    numbers_.resize(size_, std::nan(""));
    return Column::of_numbers(name_, std::move(numbers_), std::string(unit_.value_or("")));
  }
  codes_.resize(size_, -1);
  std::vector<std::string> levels(levels_.size());
  for (const auto& [text, code] : levels_) levels[code] = text;
  return Column::of_codes(name_, std::move(codes_), std::move(levels));
}

void require_table_size(const Lines& lines, Index rows, Index columns) {
  if (columns > limits::columns)
    fail("{} has more than the limit of {} columns", lines.name(), limits::columns);
  if (rows * columns > limits::cells)
    fail("{} has more than the limit of {} cells", lines.name(), limits::cells);
}

Table finish_table(const Lines& lines, std::vector<ColumnBuilder> builders) {
  Table table;
  std::set<std::string> seen;
  for (ColumnBuilder& builder : builders) {
    if (!seen.insert(builder.name()).second) {
      fail("{} has two columns named {}; rename one", lines.name(), in_quotes(builder.name()));
    }
    table.columns.push_back(std::move(builder).finish());
  }
  return table;
}

}  // namespace weft
