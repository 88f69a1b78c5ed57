#pragma once

#include <weft/io/table.hpp>

namespace weft {

/// Writes CSV with a header, whole or not at all; "-" is standard output. Text that a spreadsheet
/// would run as a formula gets a leading apostrophe.
void write_csv(const std::string& path, const Table& table);

}  // namespace weft
