#pragma once

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/index.hpp>
#include <weft/ops/linalg.hpp>
#include <weft/ops/losses.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/noise.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/window.hpp>
