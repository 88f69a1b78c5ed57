#pragma once

#include <weft/graph/tensor.hpp>

#include <map>
#include <string>

namespace weft {

/// Tensors by their names.
using Tensors = std::map<std::string, Tensor>;

/// The contents of a safetensors file.
struct TensorFile {
  Tensors tensors{};                              ///< Each of f32, f64 or i32.
  std::map<std::string, std::string> metadata{};  ///< Any texts.
};

/// Writes the file whole or not at all, with a checksum in its metadata. Equal contents give equal
/// bytes. It returns the checksum.
std::string write_safetensors(const std::string& path, const TensorFile& contents);
/// Reads F32, F64 and I32 tensors, and verifies the checksum if there is one.
TensorFile read_safetensors(const std::string& path);

}  // namespace weft
