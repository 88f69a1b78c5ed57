#pragma once

#include <weft/models/series/series.hpp>

namespace weft {

/// The first position that has `lags` steps before it.
inline Index first_window(Index lags, Window window) {
  return lags + (window == Window::values ? 0 : 1);
}

}  // namespace weft
