#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/interface/settings.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace weft {
namespace {

using detail::Syntax;

template <class T>
Syntax<T> number_within(std::string expected, T low, T high) {
  return {std::integral<T> ? "N" : "X", std::move(expected),
          [=](const std::string& text) {
            T value{};
            const auto [end, error] =
                std::from_chars(text.data(), text.data() + text.size(), value);
            const bool good = error == std::errc() && end == text.data() + text.size() &&
                              value >= low && value <= high;
            return good ? std::optional(value) : std::nullopt;
          },
          [](T value) { return fmt::to_string(value); }};
}

}  // namespace

Syntax<Index> whole_number(Index low, Index high) {
  return number_within(fmt::format("a whole number from {} to {}", low, high), low, high);
}

Syntax<double> real_number(double low, double high) {
  return number_within(fmt::format("a number from {} to {}", low, high), low, high);
}

Syntax<double> positive_number() {
  return number_within<double>("a number from 1e-30 to 1e+30", 1e-30, 1e30);
}

Syntax<std::vector<Index>> whole_numbers(Index low, Index high, char separator) {
  return {fmt::format("N{}N", separator),
          fmt::format("whole numbers from {} to {}, with '{}' between them", low, high, separator),
          [=](const std::string& text) -> std::optional<std::vector<Index>> {
            std::vector<Index> numbers;
            for (const std::string& part : split(text == "none" ? "" : text, separator)) {
              const std::optional<Index> number = whole_number(low, high).parse(part);
              if (!number) return std::nullopt;
              numbers.push_back(*number);
            }
            return numbers;
          },
          [=](const std::vector<Index>& numbers) {
            return numbers.empty() ? "none"
                                   : fmt::to_string(fmt::join(numbers, std::string(1, separator)));
          }};
}

Syntax<std::string> any_text() {
  return {"TEXT", "a text", [](const std::string& text) { return text; },
          [](const std::string& text) { return text; }};
}

Syntax<Index> detail::position_among(const std::vector<std::string>& names) {
  return {joined(names, "|"), "one of " + joined(names, ", "),
          [=](const std::string& text) {
            const auto found = std::find(names.begin(), names.end(), text);
            return found != names.end() ? std::optional<Index>(found - names.begin())
                                        : std::nullopt;
          },
          [=](Index position) { return position < std::ssize(names) ? names[position] : "?"; }};
}

Setting Setting::within(std::string path) const {
  Setting inner = *this;
  inner.path_ = std::move(path);
  return inner;
}

std::string Setting::field() const {
  std::string member = name_;
  std::ranges::replace(member, '-', '_');
  return path_ + member;
}

void Setting::set(const std::string& text) const {
  if (!set_(text))
    throw SettingError(
        fmt::format("{} must be {}, not {}", option(field()), expected_, in_quotes(text)));
}

}  // namespace weft
