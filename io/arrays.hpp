#pragma once

#include <weft/graph/tensor.hpp>
#include <weft/io/input_file.hpp>

namespace weft {

/// Reads an IDX or NumPy .npy file, gzipped or not. Floats keep their type. Integers and booleans
/// become i32, or f64 if their type is too wide for that.
Tensor read_array(const std::string& path);
Tensor read_array(InputFile& file);
bool starts_as_array(InputFile& file);

void write_npy(const std::string& path, const Tensor& tensor);

}  // namespace weft
