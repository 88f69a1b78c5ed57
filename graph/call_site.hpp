#pragma once

#include <source_location>
#include <string>

namespace weft {

/// While it lives, the nodes that this thread makes and the errors that it throws belong to one
/// line of the user's source. Each public function that makes nodes opens with one.
class CallSite {
 public:
  /// A place that is not the user's changes nothing.
  explicit CallSite(std::source_location place);
  ~CallSite();
  CallSite(const CallSite&) = delete;
  CallSite& operator=(const CallSite&) = delete;

  /// The place of this thread's innermost CallSite. Its line is 0 if there is none.
  static std::source_location current();

 private:
  std::source_location outer_;
};

/// What a message ends with: " [model.cpp:12]", or nothing for a place whose line is 0.
std::string place_note(std::source_location place);
/// The message of an error that was just caught, without the note of the current place.
std::string without_place(std::string message);

}  // namespace weft
