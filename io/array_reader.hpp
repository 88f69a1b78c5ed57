#pragma once

#include <weft/graph/tensor.hpp>
#include <weft/io/input_file.hpp>

namespace weft {

/// Whether the file starts as an IDX or .npy file does.
bool starts_as_array(InputFile& file);
/// As `read_array` does for a path.
Tensor read_array(InputFile& file);

}  // namespace weft
