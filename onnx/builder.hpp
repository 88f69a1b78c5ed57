#pragma once

#include <weft/graph/tensor.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace weft::onnx_writer {

/// The name of a value in an ONNX graph.
using Name = std::string;
using Integers = std::vector<Index>;

/// Writes an ONNX graph node by node. It is the only part that knows protobuf.
class Builder {
 public:
  using Attributes = std::map<std::string, std::variant<Index, Integers, std::string>>;

  Builder();

  Name input(const std::string& name, const Type& type);
  void output(const std::string& name, const Name& value, const Type& type);

  Name node(const std::string& op, const std::vector<Name>& inputs,
            const Attributes& attributes = {});
  Name constant(const Tensor& tensor);
  Name number(double value, DType dtype) { return constant(Tensor::full({}, value, dtype)); }
  /// A vector of int64.
  Name integers(const Integers& values);
  /// The same for one size, which may be symbolic.
  Name size(Index size);
  /// And for several.
  Name sizes(const Integers& values);
  Name sizes(const Shape& shape) { return sizes(Integers(shape.begin(), shape.end())); }
  Name cast(const Name& value, DType dtype);
  Name reshape(const Name& value, const Shape& shape) {
    return node("Reshape", {value, sizes(shape)}, {{"allowzero", 1}});
  }

  struct Loop {
    /// The first states, then the sequences, whose steps are their first axis.
    std::vector<Name> inputs;
    std::size_t states = 0;
    bool reverse = false;
    /// Those of the states and items, and of the next states and what a step emits.
    std::vector<Type> step_inputs;
    std::vector<Type> step_outputs;
  };
  /// Gives the last states, and then what was emitted. `write_step` makes a step's nodes.
  std::vector<Name> scan(
      const Loop& loop,
      const std::function<std::vector<Name>(const std::vector<Name>&)>& write_step);

  [[nodiscard]] std::string finish(const std::map<std::string, std::string>& metadata);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace weft::onnx_writer
