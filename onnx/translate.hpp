#pragma once

#include <weft/graph/value.hpp>
#include <weft/onnx/builder.hpp>

namespace weft::onnx_writer {

/// Writes the ONNX nodes for one of ours, whose inputs are already there as `in`.
Name translate(const Value& node, const std::vector<Name>& in, Builder& builder);

}  // namespace weft::onnx_writer
