#include <weft/graph/call_site.hpp>

#include <fmt/format.h>

namespace weft {
namespace {

constinit thread_local std::source_location innermost_place;

/// A call through std::function or emplace_back is made by the standard library.
bool is_the_users(std::source_location place) {
  return place.line() != 0 &&
         std::string_view(place.file_name()).find("include/c++/") == std::string_view::npos;
}

}  // namespace

CallSite::CallSite(std::source_location place) : outer_(innermost_place) {
  if (is_the_users(place)) innermost_place = place;
}

CallSite::~CallSite() { innermost_place = outer_; }

std::source_location CallSite::current() { return innermost_place; }

std::string place_note(std::source_location place) {
  return place.line() == 0 ? "" : fmt::format(" [{}:{}]", place.file_name(), place.line());
}

std::string without_place(std::string message) {
  const std::string note = place_note(CallSite::current());
  if (message.ends_with(note)) message.resize(message.size() - note.size());
  return message;
}

}  // namespace weft
