#pragma once

#include <weft/graph/value.hpp>

namespace weft::onnx_writer {

/// Whether a convolution is one that runtimes have as `Conv`: forward, and in f32.
bool is_plain_convolution(const Value& node);

/// Any form of convolution as lookups and products.
Value convolution_in_steps(const Value& node);

}  // namespace weft::onnx_writer
