#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// From 1 to 12, for an English month's name in any case, whole or cut to three letters or more.
std::optional<int> month_named(std::string_view word);
bool is_weekday_name(std::string_view word);

/// A date that is written by a pattern of Java's SimpleDateFormat, such as "dd.MM.yyyy HH:mm", as
/// 2024-03-31 18:30:00. Nothing, if it does not follow the pattern.
std::optional<std::string> as_iso_date(std::string_view text, std::string_view pattern);

}  // namespace weft
