#include <weft/graph/convert.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/tensor.hpp>

#include <algorithm>
#include <cstring>

namespace weft {
namespace {

std::string nested_text(const Tensor& tensor, int axis, Index position) {
  if (axis == tensor.shape().rank()) {
    return dispatch(tensor.dtype(),
                    [&]<class T>(T) { return fmt::format("{}", tensor.elements<T>()[position]); });
  }
  constexpr Index edge = 4;
  const Index size = tensor.shape()[axis];
  std::string text = "[";
  for (Index i = 0; i < size; ++i) {
    if (i > 0) text += ", ";
    if (i == edge && size > 3 * edge) {
      text += "..., ";
      i = size - edge;
    }
    text += nested_text(tensor, axis + 1, position * size + i);
  }
  return text + "]";
}

}  // namespace

Tensor::Tensor(const Type& type, std::shared_ptr<void> data)
    : type_(type), size_(type.shape.size()), data_(std::move(data)) {}

Tensor Tensor::uninitialized(const Type& type) { return {type, allocate(type.bytes())}; }

Tensor Tensor::zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }

Tensor Tensor::full(const Shape& shape, double value, DType dtype) {
  Tensor tensor = uninitialized({shape, dtype});
  dispatch(dtype, [&]<class T>(T) {
    std::fill_n(tensor.elements<T>().data(), tensor.size_, convert<T>(value));
  });
  return tensor;
}

Tensor Tensor::copy_of(const void* elements, std::size_t count, const Type& type) {
  if (std::cmp_not_equal(count, type.shape.size())) {
    fail("Tensor::from: shape {} needs {} elements, but {} were given", type.shape,
         type.shape.size(), count);
  }
  Tensor tensor = uninitialized(type);
  if (count > 0) std::memcpy(tensor.data(), elements, type.bytes());
  return tensor;
}

void Tensor::require(DType dtype) const {
  if (dtype != type_.dtype) fail("a tensor of {} was read as {}; cast it first", type_, dtype);
}

void Tensor::convert_into(void* target, DType dtype) const {
  dispatch(type_.dtype, [&]<class From>(From) {
    dispatch(dtype, [&]<class To>(To) {
      const std::span<const From> source = elements<From>();
      std::transform(source.begin(), source.end(), static_cast<To*>(target),
                     [](From value) { return convert<To>(value); });
    });
  });
}

double Tensor::item() const {
  if (size_ != 1) fail("item: a tensor of shape {} is not one number", shape());
  return at(0);
}

double Tensor::at(Index position) const {
  if (position < 0 || position >= size_) {
    fail("at: position {} is outside a tensor of shape {}", position, shape());
  }
  return dispatch(dtype(),
                  [&]<class T>(T) -> double { return static_cast<const T*>(data())[position]; });
}

Tensor Tensor::cast(DType dtype) const {
  Tensor result = uninitialized({shape(), dtype});
  convert_into(result.data(), dtype);
  return result;
}

Tensor Tensor::reshaped(const Shape& shape) const {
  if (shape.size() != size_) fail("cannot reshape a tensor from {} to {}", type_.shape, shape);
  return {{shape, dtype()}, data_};
}

Tensor Tensor::rows(Index first, Index last) const {
  if (first < 0 || last < first || last > shape()[0]) {
    fail("rows {} to {} are outside a tensor of shape {}", first, last, shape());
  }
  std::byte* start = static_cast<std::byte*>(data()) + first * type_.row_bytes();
  return {{shape().with(0, last - first), dtype()}, {data_, start}};
}

void Tensor::assign(const Tensor& source) {
  if (source.type_ != type_) fail("cannot assign a tensor of {} to one of {}", source.type_, type_);
  if (size_ > 0) std::memmove(data(), source.data(), type_.bytes());
}

Tensor select_rows(const Tensor& tensor, std::span<const std::int32_t> numbers) {
  Tensor part =
      Tensor::uninitialized({tensor.shape().with(0, std::ssize(numbers)), tensor.dtype()});
  const Index bytes = tensor.type().row_bytes();
  const Index rows = tensor.shape()[0];
  auto* to = static_cast<std::byte*>(part.data());
  for (const Index row : numbers) {
    if (row < 0 || row >= rows) fail("there is no row {} among {}", row, rows);
    to = std::copy_n(static_cast<const std::byte*>(tensor.data()) + row * bytes, bytes, to);
  }
  return part;
}

bool identical(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() &&
         (a.size() == 0 || std::memcmp(a.data(), b.data(), a.type().bytes()) == 0);
}

std::string to_string(const Tensor& tensor) { return nested_text(tensor, 0, 0); }

}  // namespace weft
