#pragma once

#include <weft/io/input_file.hpp>

namespace weft {

/// Throws an Error that names the format, if the file starts like one that Weft does not read.
void refuse_other_formats(InputFile& file);

}  // namespace weft
