#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace weft {

/// The one exception that Weft throws. Its message names the cause and, if there is one, the
/// remedy. If it is about a node, it ends with the file and line that made the node.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {
[[noreturn]] void throw_error(fmt::string_view message, fmt::format_args args);
}

/// Throws an Error with a formatted message.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
#if FMT_VERSION >= 110000
  detail::throw_error(message.get(), fmt::make_format_args(args...));
#else
  detail::throw_error(message, fmt::make_format_args(args...));
#endif
}

}  // namespace weft
