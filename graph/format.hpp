#pragma once

#include <fmt/format.h>

namespace weft::detail {

/// The base of a `fmt::formatter` for a type that has a `to_string` function.
struct ToStringFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

  template <class T>
  auto format(const T& object, fmt::format_context& context) const {
    // fmt::format_to would compile all of fmt's number formatting into the caller's file.
    auto out = context.out();
    for (const char letter : to_string(object)) *out++ = letter;
    return out;
  }
};

}  // namespace weft::detail
