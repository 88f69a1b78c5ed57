#pragma once

#include <weft/io/tables/table.hpp>

namespace weft {

/// How `write_csv` writes.
struct WriteOptions {
  /// Otherwise text that a spreadsheet would run as a formula gets a leading apostrophe.
  bool exact_text = false;
};

/// Writes CSV with a header, whole or not at all; "-" is standard output. A notice tells of any
/// text that was given an apostrophe.
Notices write_csv(const std::string& path, const Table& table, const WriteOptions& options = {});

}  // namespace weft
