#include <weft/io/text/dates.hpp>
#include <weft/io/text/scan.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>

namespace weft {
namespace {

namespace chrono = std::chrono;

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

bool is_start_of(std::string_view name, std::string_view word) {
  const auto in_lower_case = [](unsigned char c) { return std::tolower(c); };
  return word.size() >= 3 &&
         std::ranges::equal(name.substr(0, word.size()), word, {}, {}, in_lower_case);
}

/// Java puts a two-digit year within 80 years before now and 20 after.
int with_century(int year) {
  const chrono::year_month_day today(chrono::floor<chrono::days>(chrono::system_clock::now()));
  const int earliest = int{today.year()} - 80;
  return earliest + (year + 100 - earliest % 100) % 100;
}

class PatternReader {
 public:
  explicit PatternReader(std::string_view text) : rest_(text) {}

  bool follow(std::string_view pattern) {
    bool is_quoted = false;
    while (!pattern.empty()) {
      const char letter = pattern[0];
      const bool is_field = !is_quoted && is_letter(letter);
      const bool is_apostrophe = pattern.starts_with("''");
      const std::size_t count =
          is_field ? std::min(pattern.find_first_not_of(letter), pattern.size()) : 1;
      pattern.remove_prefix(is_apostrophe ? 2 : count);
      if (letter == '\'' && !is_apostrophe) {
        is_quoted = !is_quoted;
      } else if (is_field ? !take_field(letter, count, !pattern.empty() && is_letter(pattern[0]))
                          : !take_prefix(rest_, {&letter, 1})) {
        return false;
      }
    }
    return rest_.empty();
  }

  [[nodiscard]] std::optional<std::string> iso() const {
    const chrono::year_month_day named = chrono::year(year_) / month_ / day_;
    if (year_ > 9999 || month_ > 12 || day_ > 31 || !named.ok() || hour_ > 23 || minute_ > 59 ||
        second_ > 59)
      return std::nullopt;
    const chrono::year_month_day date(chrono::sys_days(named) + chrono::days(day_of_year_ - 1));
    std::string day = fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                                  unsigned{date.day()});
    if (!has_clock_) return day;
    return fmt::format("{} {:02}:{:02}:{:02}{}{}", day, is_afternoon_ ? hour_ % 12 + 12 : hour_,
                       minute_, second_,
                       millisecond_ > 0 ? fmt::format(".{:03}", millisecond_) : "", zone_);
  }

 private:
  bool take_word_field(char letter) {
    if (letter == 'z' || letter == 'Z' || letter == 'X') {
      zone_ = rest_.substr(0, rest_.find(' '));
      rest_.remove_prefix(zone_.size());
      return !zone_.empty();
    }
    const std::string_view word = take_while(rest_, is_letter);
    if (letter == 'E') return is_weekday_name(word);
    if (letter == 'a')
      return (is_afternoon_ = word == "PM" || word == "pm") || word == "AM" || word == "am";
    return (month_ = month_named(word).value_or(0)) > 0;
  }

  /// A number that another field `abuts` has exactly `count` digits.
  bool take_field(char letter, std::size_t count, bool abuts) {
    if (std::string_view("zZXEa").find(letter) != std::string_view::npos ||
        (letter == 'M' && count > 2))
      return take_word_field(letter);
    const std::string_view field = rest_.substr(0, abuts ? count : 9);
    int number = -1;
    const auto length = std::from_chars(field.begin(), field.end(), number).ptr - field.begin();
    rest_.remove_prefix(length);
    has_clock_ = has_clock_ || std::string_view("yMdD").find(letter) == std::string_view::npos;
    switch (letter) {
      case 'y': year_ = count <= 2 && length == 2 ? with_century(number) : number; break;
      case 'M': month_ = number; break;
      case 'd': day_ = number; break;
      case 'D': day_of_year_ = std::min(number, 366); break;
      case 'H':
      case 'K': hour_ = number; break;
      case 'k': hour_ = number == 24 ? 0 : number; break;
      case 'h': hour_ = number == 12 ? 0 : number; break;
      case 'm': minute_ = number; break;
      case 's': second_ = number; break;
      case 'S': millisecond_ = number; break;
      default: return false;
    }
    return number >= 0;
  }

  std::string_view rest_;
  int year_ = 1970;
  int month_ = 1;
  int day_ = 1;
  int day_of_year_ = 1;
  int hour_ = 0;
  int minute_ = 0;
  int second_ = 0;
  int millisecond_ = 0;
  bool has_clock_ = false;
  bool is_afternoon_ = false;
  std::string_view zone_;
};

}  // namespace

std::optional<int> month_named(std::string_view word) {
  constexpr std::array names{"january", "february", "march",     "april",   "may",      "june",
                             "july",    "august",   "september", "october", "november", "december"};
  const auto* found =
      std::ranges::find_if(names, [&](const char* name) { return is_start_of(name, word); });
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<int>(found - names.begin()) + 1);
}

bool is_weekday_name(std::string_view word) {
  constexpr std::array names{"monday", "tuesday",  "wednesday", "thursday",
                             "friday", "saturday", "sunday"};
  return std::ranges::any_of(names, [&](const char* name) { return is_start_of(name, word); });
}

std::optional<std::string> as_iso_date(std::string_view text, std::string_view pattern) {
  PatternReader reader(text);
  return reader.follow(pattern) ? reader.iso() : std::nullopt;
}

}  // namespace weft
