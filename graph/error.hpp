#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace weft {

/// The one exception that Weft throws. Its message names the cause and, if there is one, the
/// remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws an Error with a formatted message.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace weft
