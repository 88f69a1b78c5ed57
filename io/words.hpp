#pragma once

#include <weft/graph/shape.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace weft {

inline constexpr std::string_view no_break_space = "\xC2\xA0";

std::string with_plain_spaces(std::string_view text);
/// Without spaces, tabs and no-break spaces at its ends.
std::string_view trimmed(std::string_view text);
/// The trimmed parts between separators; none if the text is empty.
std::vector<std::string> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

/// A user's text with its control characters replaced, so that it cannot drive a terminal.
std::string printable(std::string_view text);
/// The same in quotes, and shortened if it is long.
std::string in_quotes(std::string_view text);
/// The first `most` texts in quotes, and how many more there are.
std::string list_in_quotes(const std::vector<std::string>& texts, std::size_t most = 5);
/// "1 row" or "2 rows".
std::string counted(Index count, std::string_view noun);

/// At most 20 notices, and then how many more there are.
std::vector<std::string> first_few(std::vector<std::string> notices);

}  // namespace weft
