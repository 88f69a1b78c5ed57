#include <weft/io/limits.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/column_builder.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// The most text that the different values of a column may add up to, unless it was asked for.
constexpr Index max_level_bytes = Index{1} << 24;

char other_mark(char decimal_mark) { return decimal_mark == '.' ? ',' : '.'; }

std::string as_categorical(const std::string& column) {
  return option_listing("ReadOptions::categorical", in_quotes(column));
}

std::string with_decimal_mark(char mark) {
  return option_spelled(fmt::format("ReadOptions::decimal_mark = '{}'", mark),
                        mark == ',' ? "--decimal comma" : "--decimal point");
}

}  // namespace

ColumnBuilder::ColumnBuilder(const Lines& lines, const MissingMarks& marks, ColumnPlan plan)
    : lines_(&lines), marks_(&marks), plan_(std::move(plan)) {}

void ColumnBuilder::reserve(Index rows) {
  if (plan_.holds == Holds::numbers) numbers_.reserve(rows);
  if (plan_.holds == Holds::text) codes_.reserve(rows);
}

void ColumnBuilder::add(std::string_view cell, Index line) {
  if (std::ssize(cell) > limits::cell_bytes) {
    fail("{}, column {}: a cell is longer than the limit of {} MiB", lines_->place(line),
         in_quotes(plan_.name), limits::cell_bytes >> 20);
  }
  if (fault_.empty() && !cell.empty()) {
    if (plan_.holds == Holds::unknown) decide_by(cell);
    if (plan_.holds == Holds::numbers) {
      add_number(cell, line);
    } else {
      add_text(cell, line);
    }
  }
  ++size_;
}

/// Marks such as "-" decide nothing. They are kept as text until a number shows them to be gaps.
void ColumnBuilder::decide_by(std::string_view cell) {
  if (is_missing_mark(cell) || is_gap_mark(cell) || marks_->is_named(cell)) return;
  plan_.holds = is_number(cell) && !is_long_integer(cell) ? Holds::numbers : Holds::text;
  if (plan_.holds == Holds::numbers && !levels_.empty()) first_gap_mark_ = levels_.begin()->first;
}

void ColumnBuilder::add_number(std::string_view cell, Index line) {
  const std::optional<Number> number = parse_number(cell, plan_.decimal_mark);
  if (!number) return add_other_than_number(cell, line);
  if (marks_->is_code(number->value)) return;
  if (plan_.decimal_mark == ',' && marks_->is_cut_code(number->value))
    return refuse(
        cell, line,
        fmt::format(
            "may be what {} means, but there a comma parts two marks; write it with a point",
            option("ReadOptions::missing")));
  if (plan_.doubt != Doubt::none) {
    const std::string doubt = doubt_about(cell, number->value);
    if (!doubt.empty()) return refuse(cell, line, doubt);
  }
  if (number->value != 0 && unit_ != number->unit) {
    if (unit_)
      return refuse(cell, line,
                    "is not in the unit of the numbers before it; write them all alike");
    unit_ = number->unit;
  }
  if (std::ssize(numbers_) < size_) numbers_.resize(size_, std::nan(""));
  numbers_.push_back(number->value);
}

void ColumnBuilder::add_other_than_number(std::string_view cell, Index line) {
  if (is_missing_mark(cell) || marks_->is_named(cell)) return;
  if (is_gap_mark(cell)) {
    if (first_gap_mark_.empty()) first_gap_mark_ = cell;
  } else if (parse_number(cell, other_mark(plan_.decimal_mark))) {
    refuse(
        cell, line,
        fmt::format("does not have the decimal mark '{}' of the other numbers; fix it or pass {}",
                    plan_.decimal_mark, option_spelled("ReadOptions::decimal_mark", "--decimal")));
  } else {
    refuse(cell, line,
           fmt::format("is not a number; fix it, or pass {}{}",
                       option_listing("ReadOptions::missing", in_quotes(cell)),
                       plan_.is_asked_for ? "" : " or " + as_categorical(plan_.name)));
  }
}

std::string ColumnBuilder::doubt_about(std::string_view cell, double value) const {
  const auto has = [&](char mark) { return cell.find(mark) != std::string_view::npos; };
  const char other = other_mark(plan_.decimal_mark);
  if (!has(other) && (plan_.doubt == Doubt::grouping || !has(plan_.decimal_mark))) return "";
  if (plan_.doubt == Doubt::list && !has('.')) {
    return fmt::format("could be {} with a decimal comma, or a list; pass {} or {}", value,
                       with_decimal_mark(','), as_categorical(plan_.name));
  }
  const std::optional<Number> rival = parse_number(cell, other);
  if (!rival || rival->value == value) return "";
  return fmt::format("could be {} or {}; fix it, or pass {} or {}", value, rival->value,
                     with_decimal_mark('.'), with_decimal_mark(','));
}

void ColumnBuilder::add_text(std::string_view cell, Index line) {
  auto level = levels_.find(cell);
  if (level == levels_.end()) {
    const bool is_customary_mark = !plan_.takes_text_as_it_is && is_missing_mark(cell) &&
                                   !(plan_.holds == Holds::text && marks_->is_literal(cell));
    if (is_customary_mark || marks_->is_named(cell)) return;
    const auto [entry, is_new] =
        levels_.emplace(normalized(with_plain_spaces(cell)), levels_.size());
    level = entry;
    level_bytes_ += is_new ? std::ssize(cell) : 0;
    if (!plan_.keeps_varied_text &&
        (std::ssize(levels_) > limits::levels || level_bytes_ > max_level_bytes)) {
      return give_up(Column::Kind::too_varied, line,
                     "there are too many different texts to be categories");
    }
  }
  codes_.resize(size_, -1);
  codes_.push_back(level->second);
}

void ColumnBuilder::refuse(std::string_view cell, Index line, std::string_view reason) {
  give_up(Column::Kind::faulty, line, fmt::format("{} {}", in_quotes(cell), reason));
}

void ColumnBuilder::give_up(Column::Kind kind, Index line, const std::string& reason) {
  fault_kind_ = kind;
  fault_ = fmt::format("{}, column {}: {}", lines_->place(line), in_quotes(plan_.name), reason);
  numbers_ = std::vector<double>();
  codes_ = std::vector<std::int32_t>();
  levels_ = decltype(levels_)();
}

Column ColumnBuilder::finish(Notices& notices) && {
  if (!fault_.empty()) return Column::unusable(plan_.name, size_, fault_kind_, fault_);
  if (!first_gap_mark_.empty()) {
    notices.push_back(fmt::format("column {} holds numbers, so {} is read as a missing one",
                                  in_quotes(plan_.name), in_quotes(first_gap_mark_)));
  }
  if (plan_.holds == Holds::numbers || levels_.empty()) {
    numbers_.resize(size_, std::nan(""));
    return Column::of_numbers(plan_.name, std::move(numbers_), std::string(unit_.value_or("")));
  }
  codes_.resize(size_, -1);
  std::vector<std::string> levels(levels_.size());
  for (const auto& [text, code] : levels_) levels[code] = text;
  return Column::of_codes(plan_.name, std::move(codes_), std::move(levels));
}

}  // namespace weft
