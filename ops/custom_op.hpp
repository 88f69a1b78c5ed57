#pragma once

#include <weft/graph/op.hpp>

#include <span>

namespace weft {

/// The elements of one operand, dense and row-major. When an op is split, they are those of a tile.
template <class T>
struct View {
  std::span<T> elements;  ///< All of them.
  const Shape& shape;     ///< With no symbols in it.

  /// The element at a position in row-major order, unchecked.
  T& operator[](Index position) const { return elements[static_cast<std::size_t>(position)]; }
  /// The number of elements.
  [[nodiscard]] Index size() const { return std::ssize(elements); }
};

/// The operands of one call of a CustomOp whose floats are of type T.
template <class T>
class Arguments {
 public:
  /// CustomOp makes one for each call.
  Arguments(const Signature& signature, Operands operands)
      : signature_(&signature), operands_(operands) {}

  /// An input. Give its element type only if that is not T: `at.template input<std::int32_t>(1)`.
  template <Element As = T>
  [[nodiscard]] View<const As> input(std::size_t index) const {
    if (index >= signature_->inputs.size()) fail("the op has no input {}", index);
    return view(operands_.input<As>(index), signature_->inputs[index]);
  }
  /// The output, or one of a TupleOp's. All of it must be written.
  template <Element As = T>
  [[nodiscard]] View<As> output(std::size_t index = 0) const {
    if (index > signature_->further_outputs.size()) fail("the op has no output {}", index);
    return view(operands_.output<As>(index),
                index == 0 ? signature_->output : signature_->further_outputs[index - 1]);
  }
  /// Where this tile starts on the first axis of the whole.
  [[nodiscard]] Index first_row() const { return operands_.first_row; }
  /// The working memory that the op's `scratch_bytes` asked for.
  template <class As = T>
  [[nodiscard]] As* scratch() const {
    return reinterpret_cast<As*>(operands_.scratch);
  }

 private:
  template <class As>
  static View<As> view(As* elements, const Type& type) {
    constexpr DType dtype = dtype_of<std::remove_const_t<As>>;
    if (type.dtype != dtype) fail("an operand of {} was read as {}", type, dtype);
    return {{elements, static_cast<std::size_t>(type.shape.size())}, type.shape};
  }

  const Signature* signature_;
  Operands operands_;
};

/// A base that makes an op's kernels for float and double from one member of `Derived`:
///
///     template <class T> void compute(Arguments<T> at) const;
///
/// For an op with several outputs, `Base` is TupleOp.
template <class Derived, std::derived_from<Op> Base = Op>
class CustomOp : public Base {
 public:
  [[nodiscard]] Kernel kernel(const Signature& signature) const final {
    DType dtype = signature.output.dtype;
    for (const Type& input : signature.inputs) dtype = is_float(dtype) ? dtype : input.dtype;
    return dispatch_float(dtype, [&]<class T>(T) -> Kernel {
      return [self = static_cast<const Derived*>(this), signature](Operands at) {
        self->compute(Arguments<T>(signature, at));
      };
    });
  }

 private:
  CustomOp() = default;
  friend Derived;
};

}  // namespace weft
