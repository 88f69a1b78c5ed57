// Brisebarre, Muller and Raina (2004) show that this gives the correctly rounded quotient:
//
//     r = 1 / b;  q = a r;  a / b = q - (q b - a) r,  with fused multiply-adds
//
// That holds while nothing overflows or underflows. So `a` is scaled up by a power of two and the
// result back down, and what is still out of range is divided.

#include <weft/graph/codegen/division.hpp>

namespace weft::codegen {
namespace {

struct Range {
  /// It lifts the remainder of the least normal dividend into the normal numbers.
  double scale;
  /// The reciprocal of this is the least divisor.
  double largest_divisor;
  double largest_dividend;
};

constexpr Range range_of_float{0x1p56, 0x1p24, 0x1p46};
constexpr Range range_of_double{0x1p128, 0x1p256, 0x1p600};

}  // namespace

Id divide_by_invariant(Code& code, Id a, Id b) {
  using enum Primitive;
  const DType dtype = code.dtype_of(a);
  const Range& range = dtype == DType::f32 ? range_of_float : range_of_double;
  const auto number = [&](double value) { return code.constant(value, dtype); };

  // These leave the loop. With a divisor out of range, every dividend is too large.
  const Id divisor = code.apply(bit_and_not, {number(-0.0), b});
  const Id reciprocal = code.apply(divide, {number(1), divisor});
  const Id scaled_reciprocal = code.apply(multiply, {reciprocal, number(range.scale)});
  const Id back =
      code.apply(bit_or, {number(1 / range.scale), code.apply(bit_and, {number(-0.0), b})});
  const Id limit = code.select(Relation::less_equal, {code.apply(larger, {divisor, reciprocal}),
                                                      number(range.largest_divisor),
                                                      number(range.largest_dividend), number(-1)});

  const Id guess = code.apply(multiply, {a, scaled_reciprocal});
  const Id excess =
      code.apply(multiply_add, {guess, divisor, code.apply(multiply, {a, number(-range.scale)})});
  const Id quotient = code.apply(multiply_subtract, {excess, reciprocal, guess});
  return code.select_rarely(
      Relation::less,
      {limit, code.apply(bit_and_not, {number(-0.0), a}), code.apply(multiply, {quotient, back})},
      [&] { return code.apply(divide, {a, b}); });
}

}  // namespace weft::codegen
