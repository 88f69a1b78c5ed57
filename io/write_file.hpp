#pragma once

#include <string>
#include <string_view>

namespace weft {

/// Writes a file whole or not at all. The path "-" is standard output.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace weft
