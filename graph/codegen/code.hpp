#pragma once

// Vector instructions for no processor in particular, with as many registers as they need. Each
// instruction defines at most one value, and is known by its number.

#include <weft/graph/codegen/stores.hpp>
#include <weft/graph/codegen/target.hpp>
#include <weft/graph/expression/function.hpp>
#include <weft/graph/expression/primitive.hpp>

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

namespace weft::codegen {

using expression::Primitive;
using expression::Relation;

inline constexpr Id none = -1;

/// Memory that generated code reads or writes.
struct Buffer {
  enum class Kind : std::uint8_t { operand, scratch, pool };

  Kind kind = Kind::scratch;
  /// An operand's slot among the pointers; for the others, an offset in bytes.
  Index place = 0;
};

/// In bytes: somewhere in a buffer, and how far that moves on a turn of each open loop.
struct Address {
  std::size_t buffer = 0;
  Index offset = 0;
  std::vector<Index> steps{};
};

/// The constants of all the routines of a plan. Each starts on a cache line.
class Pool {
 public:
  /// The offset of these bytes, which are added if they are new.
  Index offset_of(std::span<const std::byte> bytes);
  /// The same for a vector with this number in every lane.
  Index offset_of(double number, DType dtype);
  [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
  std::unordered_map<std::string, Index> offsets_;
  /// By the bits of the number.
  std::map<std::pair<std::uint64_t, DType>, Index> vectors_;
};

/// The form of `call_on_lanes`.
using LaneFunction = void (*)(void* first, const void* second, Index count);

enum class Opcode : std::uint8_t {
  // These give vectors.
  constant,
  load,    ///< `number` elements. The other lanes are 0.
  splat,   ///< One element, in every lane.
  spread,  ///< The first lane of a, in every lane.
  primitive,
  select,  ///< a related to b ? c : d.
  convert,
  blend,     ///< a in the lanes whose bits are set in `number`, and b in the others.
  swap,      ///< Neighbouring runs of `number` lanes change places.
  call_out,  ///< `callee` on the first `number` lanes of a and b.
  variable,  ///< A copy of a, which `assign` may change.
  // These give integers.
  pointer,     ///< The operand in slot `number`.
  cursor,      ///< An offset, which starts as a or else as 0, and which `advance` may change.
  begin_loop,  ///< The turns that are left, at first `number`.
  // These give nothing.
  store,       ///< The first `number` lanes of a.
  assign,      ///< a becomes b.
  advance,     ///< a grows by `number`.
  end_loop,    ///< Of the loop a.
  begin_rare,  ///< Skips to the `end_rare` unless a is related to b in some lane.
  end_rare,
};

/// The address `offset` bytes past a buffer's start, plus a cursor if there is one.
struct Memory {
  Buffer::Kind kind = Buffer::Kind::scratch;
  /// For an operand.
  Id pointer = none;
  Id cursor = none;
  Index offset = 0;

  auto operator<=>(const Memory&) const = default;
};

struct Instruction {
  Opcode opcode = Opcode::constant;
  /// Called a, b, c and d above.
  std::array<Id, 4> arguments{none, none, none, none};
  DType dtype = DType::f32;
  Index number = 0;
  Memory memory{};
  Primitive primitive{};
  Relation relation{};
  /// The lanes of each vector in it. Narrower elements then fill only part of a register.
  Index lanes = 1;
  LaneFunction callee = nullptr;

  /// All the values that it reads, with `none` in the gaps.
  [[nodiscard]] std::array<Id, 6> reads() const {
    return {arguments[0], arguments[1], arguments[2], arguments[3], memory.pointer, memory.cursor};
  }
  [[nodiscard]] bool gives_a_vector() const { return opcode <= Opcode::variable; }
  [[nodiscard]] bool gives_a_value() const { return opcode <= Opcode::begin_loop; }
  bool operator==(const Instruction&) const = default;
};

/// Builds a routine. As it goes, it merges equal instructions, moves each out of the loops that do
/// not change it, and answers a load with the value that straight code has just stored there.
class Code {
 public:
  Code(std::vector<Buffer> buffers, Pool& pool);

  /// Sets the lanes of what follows, and forgets which values are at hand, except stored ones. With
  /// `spare_the_divider`, loops multiply by the reciprocal of a divisor that they do not change.
  void start_afresh(Index lanes, bool spare_the_divider);
  /// Says how many lanes of what follows hold elements.
  void use_lanes(Index count) { used_lanes_ = count; }
  /// Makes the instructions of `part` work on the first lane alone.
  void in_one_lane(const std::function<void()>& part);

  Id constant(double number, DType dtype);
  Id apply(Primitive primitive, std::initializer_list<Id> arguments);
  /// The arguments are a, b, yes and no.
  Id select(Relation relation, const std::array<Id, 4>& arguments);
  /// The arguments are a, b and no.
  Id select_rarely(Relation relation, const std::array<Id, 3>& arguments,
                   const std::function<Id()>& yes);
  Id call_out(LaneFunction callee, const std::array<Id, 2>& arguments);
  Id convert(Id x, DType dtype);
  Id blend(Index bits, Id set, Id clear);
  /// `x` in the first `count` lanes, and `rest` in the others.
  Id first_lanes(Id x, Index count, double rest);
  Id swap(Id x, Index run);

  /// `changes` tells that the loops around it also write there.
  Id load(const Address& from, DType dtype, Index count, bool changes = false);
  Id splat(const Address& from, DType dtype);
  /// With `may_spill`, the rest of the vector may be written too.
  void store(Id x, const Address& to, Index count, bool may_spill);

  Id variable(Id first);
  void assign(Id variable, Id x);
  /// Reorders the body of the current loop so far, on the terms of reorder.hpp.
  void reorder_body(const Target& target);
  void loop(Index turns, const std::function<void()>& body);

  [[nodiscard]] DType dtype_of(Id x) const { return all_[x].dtype; }
  /// The instructions that have an effect, in order and numbered anew.
  [[nodiscard]] std::vector<Instruction> finish();

 private:
  /// The routine, the body of a loop, or a rare part.
  struct Block {
    bool is_rare = false;
    std::vector<Id> order{};
    /// The latest instruction with each hash. Forgetting another costs only a chance to merge.
    std::vector<Id> known = std::vector<Id>(1021, none);
    /// By the cursor that each starts from, and its step.
    std::map<std::pair<Id, Index>, Id> cursors{};
  };

  [[nodiscard]] std::size_t depth() const { return blocks_.size() - 1; }
  Id append(Instruction instruction, std::size_t depth);
  Id share(Instruction instruction, std::size_t depth);
  Id compute(Instruction instruction);
  void close_block(const Instruction& begin, Opcode end);
  Memory memory_at(const Address& address);
  Id forward_or_note_load(const Address& at, Index bytes);

  std::vector<Buffer> buffers_;
  Pool& pool_;
  Index lanes_ = 1;
  Index used_lanes_ = 1;
  bool spares_the_divider_ = false;
  std::vector<Instruction> all_;
  std::vector<std::size_t> depth_of_;
  std::vector<Block> blocks_{1};
  /// For each buffer.
  std::vector<Stores> stores_;
};

}  // namespace weft::codegen
