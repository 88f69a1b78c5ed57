#pragma once

#include <cstdint>

namespace weft::expression {

/// What every function is made of. Each works lane by lane, and rounds once if at all.
enum class Primitive : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  square_root,
  multiply_add,       ///< a b + c.
  multiply_subtract,  ///< c - a b.
  larger,             ///< a > b ? a : b, so a NaN gives b.
  smaller,            ///< a < b ? a : b.
  floor,
  bit_and,
  bit_and_not,  ///< The bits of b that a does not have.
  bit_or,
  bit_xor,
  add_bits,     ///< The sum of two floats' bits as integers.
  shift_left,   ///< The bits, by as many places as a float has bits of fraction.
  shift_right,  ///< The same, with zeros coming in.
};

/// How a choice compares two lanes. Only `unordered` holds if either is NaN.
enum class Relation : std::uint8_t { less, less_equal, equal, unordered };

}  // namespace weft::expression
