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

namespace detail {

/// How values of one kind are written and read.
template <class T>
struct Syntax {
  /// What stands for a value in help, such as "N" or "relu|tanh", and what a value must be.
  std::string placeholder;
  std::string expected;
  /// Gives nothing for a text that is not a value.
  std::function<std::optional<T>(const std::string&)> parse;
  std::function<std::string(const T&)> print;
};

/// The position of a text among `names`.
Syntax<Index> position_among(const std::vector<std::string>& names);

}  // namespace detail

/// The range of an `Index` option, both ends included.
detail::Syntax<Index> whole_number(Index low, Index high = 1'000'000'000);
/// The range of a `double` option, both ends included.
detail::Syntax<double> real_number(double low, double high = 1e30);
/// The range of a `double` option that must be above 0.
detail::Syntax<double> positive_number();
/// The range of each number in a list such as "128,128". "none" is the empty list.
detail::Syntax<std::vector<Index>> whole_numbers(Index low, Index high, char separator = ',');
/// The range of a `std::string` option.
detail::Syntax<std::string> any_text();

/// The range of an enumeration, by a name for each of its values in order.
template <class Enum>
detail::Syntax<Enum> one_of(const std::vector<std::string>& names) {
  const detail::Syntax<Index> positions = detail::position_among(names);
  return {positions.placeholder, positions.expected,
          [=](const std::string& text) {
            const std::optional<Index> found = positions.parse(text);
            return found ? std::optional(static_cast<Enum>(*found)) : std::nullopt;
          },
          [=](Enum value) { return positions.print(static_cast<Index>(value)); }};
}

/// A row in the table of a learner's options. The command's flag and its help, the check of the
/// range and the key in a model file all come from it:
///
///     {"clusters", options_.clusters, whole_number(1, 4096), "How many clusters"}
class Setting {
 public:
  /// `name` is the member's, with dashes for underscores. The member must outlive the row.
  template <class T>
  Setting(std::string name, T& member, detail::Syntax<T> range, std::string help = "")
      : Setting(std::move(name), range, std::move(help)) {
    get_ = [&member, print = std::move(range.print)] { return print(member); };
    set_ = [&member, parse = std::move(range.parse)](const std::string& text) {
      const std::optional<T> value = parse(text);
      if (value) member = *value;
      return value.has_value();
    };
  }
  /// For a member that is empty, or "auto", when the learner should choose.
  template <class T>
  Setting(std::string name, std::optional<T>& member, detail::Syntax<T> range,
          std::string help = "")
      : Setting(std::move(name), range, std::move(help)) {
    get_ = [&member, print = std::move(range.print)] { return member ? print(*member) : "auto"; };
    set_ = [&member, parse = std::move(range.parse)](const std::string& text) {
      const std::optional<T> value = parse(text);
      if (value || text == "auto") member = value;
      return value || text == "auto";
    };
  }

  /// The same row for a member of an inner struct. `path` is such as "descent.".
  [[nodiscard]] Setting within(std::string path) const;

  /// The flag without its dashes, and the key in Settings and in a model file.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The member as C++ spells it, such as "descent.rate" or "class_weights".
  [[nodiscard]] std::string field() const;
  /// What stands for its value in help, such as "N" or "relu|tanh".
  [[nodiscard]] const std::string& placeholder() const { return placeholder_; }
  /// What it does. Without this, the command has no flag for it.
  [[nodiscard]] const std::string& help() const { return help_; }

  /// The member's value.
  [[nodiscard]] std::string get() const { return get_(); }
  /// Sets the member, or throws a SettingError that gives the range.
  void set(const std::string& text) const;

 private:
  template <class T>
  Setting(std::string name, const detail::Syntax<T>& range, std::string help)
      : name_(std::move(name)),
        placeholder_(range.placeholder),
        expected_(range.expected),
        help_(std::move(help)) {}

  std::string name_;
  std::string path_;
  std::string placeholder_;
  std::string expected_;
  std::string help_;
  std::function<std::string()> get_;
  std::function<bool(const std::string&)> set_;
};

}  // namespace weft
