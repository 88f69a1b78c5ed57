#pragma once

#include <source_location>

/// As a default argument, the place of the call. Calls within Weft itself have none, so the nodes
/// that a layer makes belong to the line that asked for the layer.
#ifdef WEFT_INTERNAL
#define WEFT_HERE std::source_location()
#else
#define WEFT_HERE std::source_location::current()
#endif

namespace weft {

/// While it lives, the nodes that this thread makes and the errors that it throws belong to one
/// line of the user's source. Functions that build nodes take one by default, so it is seldom
/// named.
class CallSite {
 public:
  /// A place whose line is 0 changes nothing.
  CallSite(std::source_location place);
  ~CallSite();
  CallSite(const CallSite&) = delete;
  CallSite& operator=(const CallSite&) = delete;

  /// The place of this thread's innermost CallSite. Its line is 0 if there is none.
  static std::source_location current();

 private:
  std::source_location outer_;
};

}  // namespace weft
