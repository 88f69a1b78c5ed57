#pragma once

// The optional component weft::onnx. Both functions give the bytes of an ONNX file, in opset 17.

#include <weft/models/interface/model.hpp>

namespace weft {

/// A prediction graph, with `batch` as a dynamic axis and the variables as they are now. Inputs and
/// outputs keep their labels. An op that ONNX lacks is an error that names it, unless its result
/// does not depend on the inputs.
std::string to_onnx(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                    const std::map<std::string, std::string>& metadata = {});

/// A trained model. It takes "input", f32 [batch, features], encoded but not scaled, with NaN for a
/// missing number. It gives "prediction" and, if the model has them, "probabilities".
std::string to_onnx(const Model& model);

}  // namespace weft
