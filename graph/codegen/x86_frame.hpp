#pragma once

// Where the values of an x86-64 routine are, under the System V calling convention: in registers,
// in spill slots, or saved across a call.

#ifdef WEFT_HAS_XBYAK

#include <weft/graph/codegen/registers.hpp>
#include <weft/graph/memory.hpp>

#include <xbyak/xbyak.h>

#include <algorithm>
#include <bit>

namespace weft::codegen::x86 {

using Xbyak::Operand;
using Xbyak::Reg64;
using Xbyak::Xmm;

/// Xbyak's own buffers are executable. These are plain memory.
struct PlainMemory : Xbyak::Allocator {
  [[nodiscard]] bool useProtect() const override { return false; }
};

/// A vector in a register or in memory.
struct Vector {
  Xmm in_register;
  std::optional<Xbyak::Address> in_memory{};

  operator const Operand&() const {
    return in_memory ? static_cast<const Operand&>(*in_memory) : in_register;
  }
};

/// The arguments of an Entry are in rdi, rsi and rdx, and rax is for addresses in the making.
/// Those from rbx on belong to the caller.
inline constexpr std::array integer_registers{
    Operand::RCX, Operand::R8,  Operand::R9,  Operand::R10, Operand::R11, Operand::RBX,
    Operand::RBP, Operand::R12, Operand::R13, Operand::R14, Operand::R15};
inline constexpr int first_of_the_caller = 5;
/// k1 is for comparisons. These hold the commonest masks of lanes for a whole routine.
inline constexpr int first_kept_mask = 2;
inline constexpr std::size_t kept_masks = 6;

/// Writes a routine's entry and exit, and makes the operands of its current instruction.
struct Frame : private PlainMemory, Xbyak::CodeGenerator {
  explicit Frame(Index vector_bytes)
      : CodeGenerator(4096, Xbyak::AutoGrow, static_cast<PlainMemory*>(this)),
        has_masks_(vector_bytes == 64),
        spare_(has_masks_ ? 30 : 14) {}

  /// Starts a routine that has `scratch_bytes` in use, and gives its values their homes.
  void enter(const std::vector<Instruction>& routine, Index scratch_bytes) {
    routine_ = &routine;
    homes_ = allocate_registers(routine, spare_, integer_registers.size());
    slots_ = round_up(scratch_bytes, alignment);
    dd(0xFA1E0FF3);  // endbr64, for indirect calls.
    saved_ = 0;
    std::map<Index, int> counts;
    for (Id id = 0; id < std::ssize(*routine_); ++id) {
      const Instruction& instruction = (*routine_)[id];
      if (const auto number = homes_.of[id].in_register; number && !instruction.gives_a_vector())
        saved_ = std::max(saved_, *number + 1 - first_of_the_caller);
      if (const Index bits = mask_in(instruction); bits != 0) ++counts[bits];
    }
    for (int i = 0; i < saved_; ++i) push(Reg64(integer_registers[first_of_the_caller + i]));
    masks_.clear();
    for (const auto& [bits, count] : counts) masks_.push_back(bits);
    std::ranges::stable_sort(masks_, std::greater(), [&](Index bits) { return counts[bits]; });
    masks_.resize(std::min(masks_.size(), kept_masks));
    set_kept_masks();
  }

  void leave() {
    for (int i = saved_ - 1; i >= 0; --i) pop(Reg64(integer_registers[first_of_the_caller + i]));
    vzeroupper();  // Or the caller's SSE code would crawl.
    ret();
  }

  /// With the spilled values, and those that are saved across calls.
  [[nodiscard]] Index scratch_in_use() const {
    const Index for_calls = homes_.live_across.empty() ? 0 : 2 + spare_;
    return slots_ + (homes_.slots + for_calls) * alignment;
  }

  // Masks of lanes, with AVX-512.

  /// The mask that an instruction needs, or 0.
  [[nodiscard]] Index mask_in(const Instruction& instruction) const {
    if (!has_masks_) return 0;
    if (instruction.opcode == Opcode::blend) return instruction.number;
    // A store in two pieces is faster, as a masked one holds up later loads of its whole vector.
    const int pieces = std::popcount(static_cast<std::size_t>(instruction.number));
    const bool is_masked = (instruction.opcode == Opcode::load && pieces > 1) ||
                           (instruction.opcode == Opcode::store && pieces > 2);
    return is_masked ? (Index{1} << instruction.number) - 1 : 0;
  }

  Xbyak::Opmask set_mask(int number, Index bits) {
    mov(eax, bits);
    kmovw(Xbyak::Opmask(number), eax);
    return Xbyak::Opmask(number);
  }

  void set_kept_masks() {
    for (int i = 0; i < std::ssize(masks_); ++i) set_mask(first_kept_mask + i, masks_[i]);
  }

  Xbyak::Opmask mask_for(const Instruction& instruction) {
    const auto kept = std::ranges::find(masks_, mask_in(instruction));
    return kept == masks_.end()
               ? set_mask(1, mask_in(instruction))
               : Xbyak::Opmask(first_kept_mask + static_cast<int>(kept - masks_.begin()));
  }

  // Operands. An address may need rax, so each is made just before its instruction.

  static Xmm vector(int number, Index bytes) {
    if (bytes <= 16) return Xmm(number);
    return {bytes == 32 ? Operand::YMM : Operand::ZMM, number};
  }
  /// A register as wide as the current instruction's lanes of this type.
  [[nodiscard]] Xmm vector(int number, DType dtype) const {
    return vector(number, now_->lanes * element_bytes(dtype));
  }
  [[nodiscard]] Xmm spare(int which) const { return vector(spare_ + which, now_->dtype); }
  [[nodiscard]] bool is_double() const { return now_->dtype == DType::f64; }

  [[nodiscard]] Xbyak::RegExp slot(Index number) const {
    return rsi + (slots_ + number * alignment);
  }

  /// An integer that has no register.
  [[nodiscard]] Xbyak::Address integer_in_memory(Id id) const {
    const std::optional<Index> number = homes_.of[id].slot;
    return qword[number ? slot(*number) : rdi + (*routine_)[id].number * 8];
  }

  /// Calls `use` with the register or the memory that holds an integer.
  template <class Use>
  void with_integer(Id id, const Use& use) {
    if (const auto number = homes_.of[id].in_register)
      return use(Reg64(integer_registers[*number]));
    use(integer_in_memory(id));
  }

  Reg64 integer_in_register(Id id) {
    if (const auto number = homes_.of[id].in_register) return Reg64(integer_registers[*number]);
    mov(rax, integer_in_memory(id));
    return rax;
  }

  Xbyak::RegExp address(const Memory& memory) {
    Reg64 base = memory.kind == Buffer::Kind::pool ? rdx : rsi;
    if (memory.pointer != none) base = integer_in_register(memory.pointer);
    if (memory.cursor == none) return base + memory.offset;
    if (base != rax) return base + integer_in_register(memory.cursor) + memory.offset;
    with_integer(memory.cursor, [&](const Operand& cursor) { CodeGenerator::add(rax, cursor); });
    return rax + memory.offset;
  }

  Vector argument(std::size_t index) {
    const Id id = now_->arguments[index];
    const auto& [number, in_slot] = homes_.of[id];
    if (number) return {vector(*number, (*routine_)[id].dtype)};
    return {Xmm(), ptr[in_slot ? slot(*in_slot) : address((*routine_)[id].memory)]};
  }

  /// An argument's own register, or else a spare one that it is loaded into.
  Xmm in_register(std::size_t index, int which_spare) {
    const Vector found = argument(index);
    if (!found.in_memory) return found.in_register;
    const Xmm loaded = vector(spare_ + which_spare, (*routine_)[now_->arguments[index]].dtype);
    vmovups(loaded, found);
    return loaded;
  }

  void copy(const Xmm& to, const Vector& from) {
    if (from.in_memory || from.in_register != to) vmovups(to, from);
  }

  // Calls.

  /// The callee may change every vector register, every mask and the integers that are not the
  /// caller's. The arguments and the saved vectors go after the spilled values.
  void call_out(const Xmm& result, const std::vector<int>& live) {
    const Index widest = has_masks_ ? 64 : 32;
    const auto area = [&](Index i) { return ptr[slot(homes_.slots + i)]; };
    vmovups(area(0), in_register(0, 0));
    vmovups(area(1), in_register(1, 0));
    for (const int number : live) vmovups(area(2 + number), vector(number, widest));
    std::vector<Reg64> pushed{rdi, rsi, rdx};
    for (int i = 0; i < first_of_the_caller; ++i) pushed.emplace_back(integer_registers[i]);
    // With the return address, an even number of words keeps the stack aligned.
    if ((saved_ + pushed.size()) % 2 == 0) pushed.push_back(rax);
    for (const Reg64& integer : pushed) push(integer);
    lea(rdi, area(0));
    lea(rsi, area(1));
    mov(edx, now_->number);
    mov(rax, reinterpret_cast<std::uintptr_t>(now_->callee));
    vzeroupper();
    call(rax);
    std::for_each(pushed.rbegin(), pushed.rend(), [&](const Reg64& integer) { pop(integer); });
    set_kept_masks();
    for (const int number : live) vmovups(vector(number, widest), area(2 + number));
    vmovups(result, area(0));
  }

  bool has_masks_;
  /// The first of two vector registers that are kept back for values in memory.
  int spare_;

  // Of the current routine.
  const std::vector<Instruction>* routine_ = nullptr;
  const Instruction* now_ = nullptr;
  Homes homes_;
  /// Where the spill slots start in the scratch.
  Index slots_ = 0;
  /// How many of the caller's registers it uses.
  int saved_ = 0;
  std::vector<Index> masks_;
};

}  // namespace weft::codegen::x86

#endif
