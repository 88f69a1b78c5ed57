#pragma once

#include <weft/graph/codegen/code.hpp>

#include <cmath>

namespace weft::codegen {

/// `x` as arithmetic takes it during a run. The C library reads its bits, and would go wrong on a
/// subnormal number that then multiplies as 0.
template <class T>
T as_in_arithmetic(T x) {
  if (std::isnan(x)) return std::numeric_limits<T>::quiet_NaN();
  return std::abs(x) < std::numeric_limits<T>::min() ? std::copysign(T{0}, x) : x;
}

/// Replaces each of `count` elements of `first` by a function of it and of its match in `second`.
template <class T, class Function>
void call_on_lanes(void* first, const void* second, Index count) {
  T* results = static_cast<T*>(first);
  for (Index i = 0; i < count; ++i) {
    results[i] = Function()(as_in_arithmetic(results[i]),
                            as_in_arithmetic(static_cast<const T*>(second)[i]));
  }
}

/// A vector of T in generated code. Computing with it appends instructions; see lanes.hpp.
template <class T>
class Recorded {
 public:
  using Element = T;

  Recorded(Code& code, Id id) : code_(&code), id_(id) {}
  /// A number becomes an instruction when it meets a vector, which knows the code.
  Recorded(double number) : number_(number) {}

  [[nodiscard]] Id in(Code& code) const {
    return code_ != nullptr ? id_ : code.constant(number_, dtype_of<T>);
  }

  template <Primitive primitive, class... Arguments>
  static Recorded apply(const Arguments&... arguments) {
    Code& code = code_of({arguments...});
    return {code, code.apply(primitive, {arguments.in(code)...})};
  }

  template <Relation relation>
  static Recorded select(const Recorded& a, const Recorded& b, const Recorded& yes,
                         const Recorded& no) {
    Code& code = code_of({a, b});
    return {code, code.select(relation, {a.in(code), b.in(code), yes.in(code), no.in(code)})};
  }

  template <Relation relation, class Rare>
  static Recorded select_rarely(const Recorded& a, const Recorded& b, const Rare& yes,
                                const Recorded& no) {
    Code& code = code_of({a, b});
    return {code, code.select_rarely(relation, {a.in(code), b.in(code), no.in(code)},
                                     [&] { return yes().in(code); })};
  }

  template <class Function>
  static Recorded each_lane(const Recorded& a, const Recorded& b) {
    Code& code = code_of({a, b});
    return {code, code.call_out(call_on_lanes<T, Function>, {a.in(code), b.in(code)})};
  }

 private:
  static Code& code_of(std::initializer_list<Recorded> vectors) {
    const Recorded* first = vectors.begin();
    while (first + 1 != vectors.end() && first->code_ == nullptr) ++first;
    return *first->code_;
  }

  Code* code_ = nullptr;
  Id id_ = 0;
  double number_ = 0;
};

}  // namespace weft::codegen
