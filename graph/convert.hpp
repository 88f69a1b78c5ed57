#pragma once

#include <weft/graph/error.hpp>
#include <weft/graph/type.hpp>

namespace weft {

/// One element as another type. Throws where C++ would have undefined behaviour.
template <Element To, Element From>
To convert(From value) {
  if constexpr (std::integral<To> && std::floating_point<From>) {
    const double wide = value;
    const bool fits = wide > -2147483649.0 && wide < 2147483648.0;
    if (!fits) fail("cannot convert {} to i32", wide);
  }
  return static_cast<To>(value);
}

}  // namespace weft
