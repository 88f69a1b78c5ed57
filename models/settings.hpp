#pragma once

#include <weft/graph/error.hpp>
#include <weft/graph/shape.hpp>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace weft {

/// Options as text, under their names on the command line. Model files hold them in this form.
using Settings = std::map<std::string, std::string>;

/// An option that is unknown, out of range or at odds with another.
class SettingError : public Error {
 public:
  using Error::Error;
};

/// How values of one kind are written and read. `parse` gives nothing for a text that is not one.
template <class T>
struct Syntax {
  std::string expected;
  std::function<std::optional<T>(const std::string&)> parse;
  std::function<std::string(const T&)> print;
};

Syntax<Index> whole_number(Index low, Index high = 1'000'000'000);
Syntax<double> real_number(double low, double high = 1e30);
Syntax<double> positive_number();
/// Such as "128,128". "none" is the empty list.
Syntax<std::vector<Index>> whole_numbers(Index low, Index high, char separator = ',');
Syntax<std::string> any_text();

/// The position of a text among `names`.
Syntax<Index> position_among(const std::vector<std::string>& names);

/// An enumeration, by a name for each of its values in order.
template <class Enum>
Syntax<Enum> one_of(const std::vector<std::string>& names) {
  const Syntax<Index> positions = position_among(names);
  return {positions.expected,
          [=](const std::string& text) {
            const std::optional<Index> found = positions.parse(text);
            return found ? std::optional(static_cast<Enum>(*found)) : std::nullopt;
          },
          [=](Enum value) { return positions.print(static_cast<Index>(value)); }};
}

/// One member of an options struct, as text.
class Setting {
 public:
  template <class T>
  Setting(std::string name, T& member, Syntax<T> syntax)
      : name_(std::move(name)),
        expected_(std::move(syntax.expected)),
        get_([&member, print = std::move(syntax.print)] { return print(member); }),
        set_([&member, parse = std::move(syntax.parse)](const std::string& text) {
          const std::optional<T> value = parse(text);
          if (value) member = *value;
          return value.has_value();
        }) {}

  /// A member that is empty, or "auto", when the learner should choose.
  template <class T>
  Setting(std::string name, std::optional<T>& member, Syntax<T> syntax)
      : name_(std::move(name)),
        expected_(std::move(syntax.expected)),
        get_([&member, print = std::move(syntax.print)] {
          return member ? print(*member) : "auto";
        }),
        set_([&member, parse = std::move(syntax.parse)](const std::string& text) {
          const std::optional<T> value = parse(text);
          if (value || text == "auto") member = value;
          return value || text == "auto";
        }) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string get() const { return get_(); }
  /// Throws a SettingError that says what is expected.
  void set(const std::string& text) const;

 private:
  std::string name_;
  std::string expected_;
  std::function<std::string()> get_;
  std::function<bool(const std::string&)> set_;
};

/// Throws a SettingError if an option is `given` although `user` has no use for it.
void refuse_unused(bool given, std::string_view option, std::string_view user);

}  // namespace weft
