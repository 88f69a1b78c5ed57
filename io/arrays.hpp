#pragma once

#include <weft/graph/tensor.hpp>

#include <string>

namespace weft {

/// Reads an IDX or NumPy .npy file, gzipped or not. Floats keep their type. Integers and booleans
/// become i32, or f64 if their type is too wide for that.
Tensor read_array(const std::string& path);

/// Writes NumPy's .npy format, whole or not at all.
void write_npy(const std::string& path, const Tensor& tensor);

}  // namespace weft
