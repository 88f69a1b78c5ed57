#include <weft/graph/call_site.hpp>

namespace weft {
namespace {

constinit thread_local std::source_location innermost_place;

}  // namespace

CallSite::CallSite(std::source_location place) : outer_(innermost_place) {
  if (place.line() != 0) innermost_place = place;
}

CallSite::~CallSite() { innermost_place = outer_; }

std::source_location CallSite::current() { return innermost_place; }

}  // namespace weft
