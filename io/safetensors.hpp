#pragma once

#include <weft/graph/tensor.hpp>

#include <map>
#include <string>

namespace weft {

using Tensors = std::map<std::string, Tensor>;

/// The contents of a safetensors file.
struct TensorFile {
  Tensors tensors{};
  std::map<std::string, std::string> metadata{};
};

inline constexpr const char* checksum_key = "weft.crc32";

/// It covers what the file means rather than how it is laid out, so other tools may rewrite it.
std::string checksum_of(const TensorFile& contents);

/// Writes the file whole or not at all, with a checksum in its metadata. Equal contents give equal
/// bytes. It returns the checksum.
std::string write_safetensors(const std::string& path, const TensorFile& contents);
/// Reads F32, F64 and I32 tensors, and verifies the checksum if there is one.
TensorFile read_safetensors(const std::string& path);

}  // namespace weft
