#pragma once

#include <string>
#include <string_view>

namespace weft {

/// In Unicode's composed form (NFC), so that texts which look the same are the same.
std::string normalized(std::string_view text);

/// The same without case, invisible characters, or variants such as full-width letters.
std::string folded(std::string_view text);

bool equal_but_for_case(std::string_view a, std::string_view b);

}  // namespace weft
