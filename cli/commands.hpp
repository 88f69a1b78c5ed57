#pragma once

#include "arguments.hpp"

namespace weft::cli {

void run_command(const Arguments& arguments);

}  // namespace weft::cli
