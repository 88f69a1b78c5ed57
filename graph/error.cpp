#include <weft/graph/call_site.hpp>
#include <weft/graph/error.hpp>

namespace weft {

void detail::throw_error(fmt::string_view message, fmt::format_args args) {
  // An error that is caught and thrown again with more words before it has its place already.
  throw Error(without_place(fmt::vformat(message, args)) + place_note(CallSite::current()));
}

}  // namespace weft
