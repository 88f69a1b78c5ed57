#pragma once

#include <weft/io/safetensors.hpp>

namespace weft {

inline constexpr const char* checksum_key = "weft.crc32";

/// It covers what the file means rather than how it is laid out, so other tools may rewrite it.
std::string checksum_of(const TensorFile& contents);

}  // namespace weft
