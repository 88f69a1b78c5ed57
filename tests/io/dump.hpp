#pragma once

#include <weft/io/words.hpp>

#include "support.hpp"

namespace weft::test {

/// Names, then rows, with text in quotes.
inline std::string dump(const Table& table) {
  std::string text;
  for (Index row = -1; row < table.rows(); ++row, text += "/") {
    for (const Column& column : table.columns) {
      const bool is_text = row >= 0 && column.kind() == Column::Kind::text;
      text += row < 0 ? column.name() + "|"
                      : fmt::format("{0}{1}{0}|", is_text ? "'" : "", column.text(row));
    }
  }
  return text;
}

inline void check_refused(const std::string& text, std::initializer_list<std::string_view> words) {
  INFO(text.substr(0, 200));
  check_error([&] { dump(table_from(text)); }, words);
}

inline void check_read(const std::string& text, const std::string& expected,
                       const ReadOptions& options = {}) {
  INFO(text);
  CHECK(dump(table_from(text, options)) == expected);
}

inline std::string notices_on(const std::string& text) {
  return joined(table_from(text).notices, "\n");
}

}  // namespace weft::test
