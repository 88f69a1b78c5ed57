#include <weft/graph/node.hpp>

namespace weft {

std::string place_note(std::source_location place) {
  return place.line() == 0 ? "" : fmt::format(" [{}:{}]", place.file_name(), place.line());
}

void detail::throw_error(fmt::string_view message, fmt::format_args args) {
  std::string text = fmt::vformat(message, args);
  // An error that is caught and thrown again with more words has its place already.
  const std::string note = place_note(CallSite::current());
  if (text.find(note) == std::string::npos) text += note;
  throw Error(text);
}

}  // namespace weft
