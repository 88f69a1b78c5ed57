#include <weft/io/text/cells.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>
#include <weft/models/prepare/fields.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace weft {
namespace {

struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  double count = 0;
  bool whole = true;
  bool single_precision = true;

  void add(double x) {
    low = std::min(low, x);
    high = std::max(high, x);
    ++count;
    whole = whole && x == std::trunc(x) && std::abs(x) < 0x1p53;
    single_precision = single_precision && std::abs(x) < 0x1p127 && x == static_cast<float>(x);
  }

  /// Whether the values differ by no more than rounding could have made them.
  [[nodiscard]] bool is_constant() const {
    const double noise = single_precision ? 0x1p-22 : 1e-14;
    return high - low <= std::max((whole ? 0 : noise) * std::abs(high), 1e-300);
  }
};

std::string loose_form(const std::string& text) {
  const std::optional<Number> number = parse_number(text);
  return number && !is_long_integer(text) ? fmt::format("{}{}", number->value, number->unit)
                                          : folded(trimmed(text));
}

/// The different numbers and how often each occurs, if they are few and repeat.
class FewValues {
 public:
  void add(double x) {
    if (counts_.size() <= most) ++counts_[x];
    ++total_;
  }

  [[nodiscard]] std::vector<std::pair<double, Index>> all() const {
    if (counts_.size() > std::min(most, total_ / 2)) return {};
    return {counts_.begin(), counts_.end()};
  }

 private:
  static constexpr std::size_t most = 12;
  std::map<double, Index> counts_;
  std::size_t total_ = 0;
};

/// The median of up to about a thousand of the numbers, and the median distance from it of those
/// that differ from it; 0 if none does.
std::pair<double, double> rough_centre_and_spread(std::span<const double> numbers,
                                                  const std::vector<bool>& used) {
  std::vector<double> some;
  for (std::size_t row = 0; row < numbers.size(); row += numbers.size() / 1000 + 1) {
    if (used[row] && !std::isnan(numbers[row])) some.push_back(numbers[row]);
  }
  const auto median = [&] {
    const auto middle = some.begin() + (std::ssize(some) - 1) / 2;
    std::ranges::nth_element(some, middle);
    return some.empty() ? 0 : *middle;
  };
  const double centre = median();
  std::erase(some, centre);
  for (double& x : some) x = std::abs(x - centre);
  return {centre, median()};
}

}  // namespace

Field numeric_field(const Column& column, const std::vector<bool>& used, Scaling scaling) {
  const std::span<const double> numbers = column.numbers();
  const auto for_each = [&](const auto& visit) {
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      if (used[row] && !std::isnan(numbers[row])) visit(numbers[row]);
    }
  };
  Extent extent;
  FewValues values;
  for_each([&](double x) {
    extent.add(x);
    values.add(x);
  });
  if (extent.count == 0) return {.name = column.name(), .mean = std::nan("")};
  if (std::max(-extent.low, extent.high) > 1e300) {
    fail("column {} holds {}, which is too large to compute with", in_quotes(column.name()),
         extent.high > 1e300 ? extent.high : extent.low);
  }

  // Two passes over values brought to [-1, 1], so that neither an offset nor a square does harm.
  const double middle = extent.low / 2 + extent.high / 2;
  const double reach = extent.is_constant() ? 1 : extent.high / 2 - extent.low / 2;
  double mean = 0;
  for_each([&](double x) { mean += (x - middle) / reach; });
  mean /= extent.count;
  double squares = 0;
  for_each([&](double x) { squares += std::pow((x - middle) / reach - mean, 2); });

  Field field{.name = column.name(),
              .mean = middle + reach * mean,
              .unit = column.unit(),
              .values = values.all()};
  field.deviation = reach * std::sqrt(squares / extent.count);
  if (scaling == Scaling::none) return field;
  field.centre = scaling == Scaling::range ? middle : field.mean;
  field.factor = 1 / (scaling == Scaling::range ? reach : field.deviation);
  if (extent.is_constant()) field.factor = 0;
  // An outlier may drag the centre so far from all other values that f32 could not tell them apart.
  const auto [median, spread] = rough_centre_and_spread(numbers, used);
  if (spread > 0 && std::abs(field.centre - median) > 1000 * spread) field.centre = median;
  if (spread > 0 && field.deviation > 1000 * spread) field.inner_spread = spread;
  return field;
}

Field categorical_field(const Column& column, const std::vector<bool>& used,
                        bool missing_is_a_level) {
  const Column text = column.as_text();
  const std::span<const std::int32_t> codes = text.codes();
  std::vector<Index> counts(text.levels().size() + 1);
  for (std::size_t row = 0; row < codes.size(); ++row) counts[codes[row] + 1] += used[row] ? 1 : 0;

  std::vector<std::tuple<double, std::string, Index>> seen;
  bool all_numbers = true;
  for (std::size_t i = 0; i < text.levels().size(); ++i) {
    if (counts[i + 1] == 0) continue;
    const std::optional<Number> number = parse_number(text.levels()[i]);
    all_numbers = all_numbers && number;
    seen.emplace_back(number ? number->value : 0, text.levels()[i], counts[i + 1]);
  }
  std::ranges::sort(seen, [&](const auto& a, const auto& b) {
    return all_numbers ? a < b : std::get<std::string>(a) < std::get<std::string>(b);
  });
  if (missing_is_a_level && counts[0] > 0 && !seen.empty()) seen.emplace_back(0, "", counts[0]);

  Field field{.name = column.name(), .from_numbers = column.kind() == Column::Kind::numbers};
  double rows = 0;
  for (const auto& [number, level, count] : seen) {
    field.levels.push_back(level);
    field.counts.push_back(count);
    rows += static_cast<double>(count);
  }
  if (seen.size() == 2) field.mean = static_cast<double>(field.counts[1]) / rows;
  return field;
}

std::vector<std::int32_t> match_levels(const Field& field, const Column& column) {
  std::map<std::string, std::int32_t> exact;
  std::map<std::string, std::int32_t> loose;
  for (std::int32_t i = 0; i < std::ssize(field.levels); ++i) {
    exact[field.levels[i]] = i;
    exact.emplace(normalized(field.levels[i]), i);
    const auto [entry, is_new] = loose.emplace(loose_form(field.levels[i]), i);
    if (!is_new) entry->second = -1;
  }
  std::vector<std::int32_t> matches;
  for (const std::string& level : column.levels()) {
    const auto same = exact.find(level);
    matches.push_back(same != exact.end() ? same->second
                                          : loose.try_emplace(loose_form(level), -1).first->second);
  }
  return matches;
}

}  // namespace weft
