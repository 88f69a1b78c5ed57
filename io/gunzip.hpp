#pragma once

#include <weft/graph/shape.hpp>

#include <functional>
#include <string>
#include <string_view>

namespace weft {

/// Reads up to `count` bytes, and gives their number, which is less only at the end.
using ByteSource = std::function<Index(char* to, Index count)>;

inline constexpr std::string_view gzip_magic = "\x1F\x8B";

/// Unpacks gzip members, the first of which has been read up to the end of its magic. Anything else
/// among or after them is an error, which zlib's gzread would pass over in silence.
ByteSource gunzipped(ByteSource packed, std::string name);

}  // namespace weft
