#pragma once

#include <weft/models/mlp/linear.hpp>
#include <weft/models/mlp/mlp.hpp>
