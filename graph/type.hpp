#pragma once

#include <weft/graph/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace weft {

/// The type of a tensor's elements.
enum class DType : std::uint8_t {
  f32,  ///< `float`.
  f64,  ///< `double`.
  i32,  ///< `std::int32_t`.
};

/// The C++ types that a tensor can hold.
template <class T>
concept Element =
    std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::int32_t>;

/// The DType of a C++ type.
template <Element T>
inline constexpr DType dtype_of = std::same_as<T, float>    ? DType::f32
                                  : std::same_as<T, double> ? DType::f64
                                                            : DType::i32;

/// Whether it is f32 or f64.
constexpr bool is_float(DType dtype) { return dtype != DType::i32; }
/// The size of one element.
constexpr Index element_bytes(DType dtype) { return dtype == DType::f64 ? 8 : 4; }

/// Calls `function` with a zero of the float type: `[]<class T>(T) { ... }`.
template <class Function>
decltype(auto) dispatch_float(DType dtype, const Function& function) {
  return dtype == DType::f64 ? function(double{}) : function(float{});
}

/// The same for all three element types.
template <class Function>
decltype(auto) dispatch(DType dtype, const Function& function) {
  return is_float(dtype) ? dispatch_float(dtype, function) : function(std::int32_t{});
}

/// "f32", "f64" or "i32".
inline std::string to_string(DType dtype) {
  if (dtype == DType::i32) return "i32";
  return dtype == DType::f32 ? "f32" : "f64";
}

/// What is known of a tensor before it is computed.
struct Type {
  Shape shape;               ///< A size may be symbolic.
  DType dtype = DType::f32;  ///< Of each element.

  /// Of all elements. Throws if a size is symbolic.
  [[nodiscard]] Index bytes() const { return shape.size() * element_bytes(dtype); }
  /// The bytes from one index of the first axis to the next.
  [[nodiscard]] Index row_bytes() const { return shape.axes(1).size() * element_bytes(dtype); }
  /// A copy with `rows` in place of each `batch`.
  [[nodiscard]] Type with_batch(Index rows) const { return {shape.with_batch(rows), dtype}; }

  /// Whether the shapes and the element types are equal.
  bool operator==(const Type&) const = default;
};

/// Such as "f32 [batch, 19]".
inline std::string to_string(const Type& type) {
  return to_string(type.dtype) + " " + to_string(type.shape);
}

}  // namespace weft

template <>
struct fmt::formatter<weft::DType> : weft::detail::ToStringFormatter {};
template <>
struct fmt::formatter<weft::Type> : weft::detail::ToStringFormatter {};
