#pragma once

#include <weft/graph/elements.hpp>
#include <weft/graph/error.hpp>
#include <weft/graph/type.hpp>

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

namespace weft {

/// A dense, row-major array of f32, f64 or i32. Copies share their elements; `clone` does not.
class Tensor {
 public:
  /// A tensor of shape [0].
  Tensor() = default;

  /// A tensor whose elements are yet to be written.
  static Tensor uninitialized(const Type& type);
  /// A tensor of zeros.
  static Tensor zeros(const Shape& shape, DType dtype = DType::f32);
  /// A tensor with one number in every element.
  static Tensor full(const Shape& shape, double value, DType dtype = DType::f32);

  /// Copies `elements`, whose C++ type sets the dtype.
  template <Element T>
  static Tensor from(const std::vector<T>& elements, const Shape& shape) {
    return copy_of(elements.data(), elements.size(), {shape, dtype_of<T>});
  }
  /// The same for a list in braces.
  template <Element T>
  static Tensor from(std::initializer_list<T> elements, const Shape& shape) {
    return copy_of(elements.begin(), elements.size(), {shape, dtype_of<T>});
  }

  /// Views the caller's memory, which must outlive the tensor and its copies.
  template <Element T>
  static Tensor view(T* elements, const Shape& shape) {
    return {{shape, dtype_of<T>}, {std::shared_ptr<void>(), elements}};
  }

  /// Its shape and its element type.
  [[nodiscard]] const Type& type() const { return type_; }
  /// The sizes of its axes.
  [[nodiscard]] const Shape& shape() const& { return type_.shape; }
  /// A copy, which outlasts a temporary tensor.
  [[nodiscard]] Shape shape() const&& { return type_.shape; }
  /// Its element type.
  [[nodiscard]] DType dtype() const { return type_.dtype; }
  /// The number of elements.
  [[nodiscard]] Index size() const { return size_; }

  /// The elements in place. Throws unless T is the tensor's element type.
  template <Element T>
  [[nodiscard]] Elements<T> elements() & {
    require(dtype_of<T>);
    return {{static_cast<T*>(data()), static_cast<std::size_t>(size_)}, data_};
  }
  /// The same, read-only.
  template <Element T>
  [[nodiscard]] Elements<const T> elements() const& {
    require(dtype_of<T>);
    return {{static_cast<const T*>(data()), static_cast<std::size_t>(size_)}, data_};
  }
  /// A span of a temporary would dangle. Name the tensor, or use `to_vector`.
  template <Element T>
  void elements() const&& = delete;
  /// The first element, untyped.
  [[nodiscard]] void* data() const { return data_.get(); }

  /// A copy of the elements, converted as by `cast`.
  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> result(static_cast<std::size_t>(size_));
    convert_into(result.data(), dtype_of<T>);
    return result;
  }

  /// The only element.
  [[nodiscard]] double item() const;
  /// The element at a position in row-major order.
  [[nodiscard]] double at(Index position) const;

  /// A copy with elements of its own.
  [[nodiscard]] Tensor clone() const { return cast(dtype()); }
  /// A converted copy. Floats become integers by truncation; one that does not fit is an error.
  [[nodiscard]] Tensor cast(DType dtype) const;
  /// The same elements, shared, under another shape.
  [[nodiscard]] Tensor reshaped(const Shape& shape) const;
  /// The rows from `first` up to but not including `last`, shared.
  [[nodiscard]] Tensor rows(Index first, Index last) const;

  /// Overwrites the elements with those of a tensor of the same type.
  void assign(const Tensor& source);

 private:
  Tensor(const Type& type, std::shared_ptr<void> data);
  static Tensor copy_of(const void* elements, std::size_t count, const Type& type);
  void require(DType dtype) const;
  void convert_into(void* target, DType dtype) const;

  Type type_{.shape = {0}};
  Index size_ = 0;
  std::shared_ptr<void> data_;
};

/// A copy of some rows.
Tensor select_rows(const Tensor& tensor, std::span<const std::int32_t> numbers);

/// Whether two tensors have the same type and the same bits.
bool identical(const Tensor& a, const Tensor& b);

/// Nested brackets, with the middle of long axes left out.
std::string to_string(const Tensor& tensor);

}  // namespace weft

template <>
struct fmt::formatter<weft::Tensor> : weft::detail::ToStringFormatter {};
