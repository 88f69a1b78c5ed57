#include <weft/io/text/unicode.hpp>

#include <utf8proc.h>

#include <algorithm>
#include <memory>

namespace weft {
namespace {

/// Bytes that are not UTF-8 stay as they are.
std::string composed(std::string_view text, unsigned options) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &result, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::string(text) : std::string(result, result + size);
}

}  // namespace

std::string normalized(std::string_view text) {
  // ASCII has one form only, and the dates of a long series come here by the million.
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  return composed(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string folded(std::string_view text) {
  return composed(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_COMPAT |
                            UTF8PROC_IGNORE);
}

bool equal_but_for_case(std::string_view a, std::string_view b) { return folded(a) == folded(b); }

}  // namespace weft
