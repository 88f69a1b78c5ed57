// The back end for AVX-512 and AVX2, under the System V calling convention. It only chooses
// instructions: loops, lanes and registers are settled before.

#include <weft/graph/codegen/x86.hpp>

#ifdef WEFT_HAS_XBYAK

#include <weft/graph/codegen/registers.hpp>
#include <weft/graph/memory.hpp>

#include <xbyak/xbyak.h>

#include <algorithm>
#include <bit>
#include <deque>

namespace weft::codegen {
namespace {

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
constexpr std::array integer_registers{Operand::RCX, Operand::R8,  Operand::R9,  Operand::R10,
                                       Operand::R11, Operand::RBX, Operand::RBP, Operand::R12,
                                       Operand::R13, Operand::R14, Operand::R15};
constexpr int first_of_the_caller = 5;
/// k1 is for comparisons. These hold the commonest masks of lanes for a whole routine.
constexpr int first_kept_mask = 2;
constexpr std::size_t kept_masks = 6;

class X86 final : public Assembler, private PlainMemory, private Xbyak::CodeGenerator {
 public:
  X86(Index vector_bytes, Pool& pool)
      : CodeGenerator(4096, Xbyak::AutoGrow, static_cast<PlainMemory*>(this)),
        has_masks_(vector_bytes == 64),
        spare_(has_masks_ ? 30 : 14),
        pool_(pool) {}

  /// Measured on Zen 5 and Sapphire Rapids. Zen 5 issues twice as much, and has the registers to
  /// look that far ahead only with AVX-512.
  Target target() const override {
    if (has_masks_ && __builtin_cpu_is("amd")) return {64, 16, 64, 8};
    return {has_masks_ ? 64 : 32, 8, 40, has_masks_ ? 24 : 12};
  }

  Routine add(const std::vector<Instruction>& routine, Index scratch_bytes) override {
    while (getSize() % alignment != 0) int3();
    const auto offset = static_cast<Index>(getSize());
    routine_ = &routine;
    homes_ = allocate_registers(routine, spare_, integer_registers.size());
    slots_ = round_up(scratch_bytes, alignment);
    enter();
    for (Id id = 0; id < std::ssize(routine); ++id) emit(id);
    leave();
    const Index for_calls = homes_.live_across.empty() ? 0 : 2 + spare_;
    return {offset, slots_ + (homes_.slots + for_calls) * alignment};
  }

  std::span<const std::byte> bytes() override {
    readyRE();
    return std::as_bytes(std::span(getCode(), getSize()));
  }

 private:
  // The frame.

  void enter() {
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

  // Instructions.

  void emit(Id id) {
    now_ = &(*routine_)[id];
    const auto& [number, in_slot] = homes_.of[id];
    if (!now_->gives_a_vector()) return emit_control(id);
    if (!number && !in_slot) return;  // Its readers load it.
    const Xmm result = number ? vector(*number, now_->dtype) : spare(0);
    emit_vector(id, result);
    if (in_slot) vmovups(ptr[slot(*in_slot)], result);
  }

  void emit_vector(Id id, const Xmm& result) {
    switch (now_->opcode) {
      case Opcode::constant: return vmovups(result, ptr[address(now_->memory)]);
      case Opcode::load: return load(result);
      case Opcode::splat: return spread(result, ptr[address(now_->memory)]);
      case Opcode::spread: return spread(result, Xmm(in_register(0, 0).getIdx()));
      case Opcode::primitive:
        return is_float(now_->dtype) ? primitive(result) : integer_primitive(result);
      case Opcode::select: return select(result);
      case Opcode::convert: return convert(result);
      case Opcode::blend: return blend(result);
      case Opcode::swap: return swap(result);
      case Opcode::call_out: return call_out(result, homes_.live_across.at(id));
      default: return copy(result, argument(0));
    }
  }

  void emit_control(Id id) {
    const Id first = now_->arguments[0];
    switch (now_->opcode) {
      case Opcode::pointer:
        if (homes_.of[id].in_register) mov(integer_in_register(id), integer_in_memory(id));
        return;
      case Opcode::cursor:
        if (first == none) return with_integer(id, [&](const Operand& cursor) { mov(cursor, 0); });
        return with_integer(
            id, [&](const Operand& cursor) { mov(cursor, integer_in_register(first)); });
      case Opcode::advance:
        return with_integer(
            first, [&](const Operand& cursor) { CodeGenerator::add(cursor, now_->number); });
      case Opcode::begin_loop:
        with_integer(id, [&](const Operand& turns) { mov(turns, now_->number); });
        return L(labels_.emplace_back());
      case Opcode::end_loop:
        with_integer(first, [&](const Operand& turns) { dec(turns); });
        jnz(labels_.back(), T_NEAR);
        return labels_.pop_back();
      case Opcode::begin_rare:
        compare();
        has_masks_ ? kortestw(k1, k1) : vtestps(spare(0), spare(0));
        return jz(labels_.emplace_back(), T_NEAR);
      case Opcode::end_rare: L(labels_.back()); return labels_.pop_back();
      case Opcode::store: return store();
      default: return assign();
    }
  }

  void assign() {
    const Vector variable = argument(0);
    if (!variable.in_memory) return copy(variable.in_register, argument(1));
    vmovups(*variable.in_memory, in_register(1, 0));
  }

  void load(const Xmm& result) {
    const Index bytes = now_->number * element_bytes(now_->dtype);
    if (bytes == 4) return vmovss(Xmm(result.getIdx()), ptr[address(now_->memory)]);
    if (bytes == 8) return vmovsd(Xmm(result.getIdx()), ptr[address(now_->memory)]);
    if (std::has_single_bit(static_cast<std::size_t>(bytes)))
      return vmovups(vector(result.getIdx(), bytes), ptr[address(now_->memory)]);
    if (has_masks_) {
      const Xmm masked = result | mask_for(*now_) | T_z;
      const Xbyak::Address from = ptr[address(now_->memory)];
      return is_double() ? vmovupd(masked, from) : vmovups(masked, from);
    }
    std::array<std::byte, 32> mask{};
    std::fill_n(mask.begin(), bytes, std::byte{0xFF});
    vmovups(spare(1), ptr[rdx + pool_.offset_of(mask)]);
    vmaskmovps(result, spare(1), ptr[address(now_->memory)]);
  }

  void store() {
    int from = in_register(0, 0).getIdx();
    if (mask_in(*now_) != 0) {
      const Xbyak::Opmask mask = mask_for(*now_);
      const Xbyak::Address to = ptr[address(now_->memory)] | mask;
      return is_double() ? vmovupd(to, vector(from, now_->dtype))
                         : vmovups(to, vector(from, now_->dtype));
    }
    // In pieces of falling size. After each, the rest of the vector moves to its start.
    const Xbyak::RegExp to = address(now_->memory);
    const Index bytes = now_->number * element_bytes(now_->dtype);
    for (Index piece = 64, done = 0; done < bytes; piece /= 2) {
      if (done + piece > bytes) continue;
      if (piece == 4) vmovss(ptr[to + done], Xmm(from));
      if (piece == 8) vmovsd(ptr[to + done], Xmm(from));
      if (piece >= 16) vmovups(ptr[to + done], vector(from, piece));
      done += piece;
      if (done < bytes)
        swap_runs(vector(spare_, 2 * piece), vector(std::exchange(from, spare_), 2 * piece), piece);
    }
  }

  void spread(const Xmm& result, const Operand& element) {
    if (!is_double()) return vbroadcastss(result, element);
    if (result.isXMM()) return vmovddup(result, element);
    vpbroadcastq(result, element);
  }

  void swap_runs(const Xmm& result, const Xmm& x, Index run_bytes) {
    constexpr int neighbours = 0b10'11'00'01;
    constexpr int pairs = 0b01'00'11'10;
    if (run_bytes < 16) return vpermilps(result, x, run_bytes == 4 ? neighbours : pairs);
    if (result.isYMM()) return vpermpd(Xbyak::Ymm(result.getIdx()), x, pairs);
    const Xbyak::Zmm whole(x.getIdx());
    vshuff32x4(Xbyak::Zmm(result.getIdx()), whole, whole, run_bytes == 16 ? neighbours : pairs);
  }

  void swap(const Xmm& result) {
    swap_runs(result, in_register(0, 0), now_->number * element_bytes(now_->dtype));
  }

  void blend(const Xmm& result) {
    const Xmm clear = in_register(1, 1);
    if (has_masks_) {
      const Xmm masked = result | mask_for(*now_);
      return is_double() ? vblendmpd(masked, clear, argument(0))
                         : vblendmps(masked, clear, argument(0));
    }
    const auto bits = static_cast<std::uint8_t>(now_->number);
    is_double() ? vblendpd(result, clear, argument(0), bits)
                : vblendps(result, clear, argument(0), bits);
  }

  /// Leaves the lanes in which a is related to b in k1, or else in the first spare register.
  void compare() {
    const Relation relation = now_->relation;
    if (!is_float(now_->dtype)) {
      const Xmm b = in_register(1, 0);
      if (has_masks_)
        return relation == Relation::less ? vpcmpgtd(k1, b, argument(0))
                                          : vpcmpeqd(k1, b, argument(0));
      return relation == Relation::less ? vpcmpgtd(spare(0), b, argument(0))
                                        : vpcmpeqd(spare(0), b, argument(0));
    }
    const std::uint8_t predicate = predicate_for(relation);
    const Xmm a = in_register(0, 0);
    if (has_masks_)
      return is_double() ? vcmppd(k1, a, argument(1), predicate)
                         : vcmpps(k1, a, argument(1), predicate);
    is_double() ? vcmppd(spare(0), a, argument(1), predicate)
                : vcmpps(spare(0), a, argument(1), predicate);
  }

  static std::uint8_t predicate_for(Relation relation) {
    switch (relation) {
      case Relation::equal: return 0;
      case Relation::less: return 1;
      case Relation::less_equal: return 2;
      default: return 3;
    }
  }

  void select(const Xmm& result) {
    compare();
    const Xmm no = in_register(3, 1);
    if (!has_masks_) return vblendvps(result, no, argument(2), spare(0));
    is_double() ? vblendmpd(result | k1, no, argument(2)) : vblendmps(result | k1, no, argument(2));
  }

  void convert(const Xmm& result) {
    const Xmm x = in_register(0, 1);
    switch ((*routine_)[now_->arguments[0]].dtype) {
      case DType::i32: return is_double() ? vcvtdq2pd(result, x) : vcvtdq2ps(result, x);
      case DType::f32: return is_double() ? vcvtps2pd(result, x) : vcvttps2dq(result, x);
      case DType::f64: return is_float(now_->dtype) ? vcvtpd2ps(result, x) : vcvttpd2dq(result, x);
    }
  }

  void integer_primitive(const Xmm& result) {
    const Xmm a = in_register(0, 0);
    const Vector b = argument(1);
    switch (now_->primitive) {
      case Primitive::add: return vpaddd(result, a, b);
      case Primitive::subtract: return vpsubd(result, a, b);
      case Primitive::multiply: return vpmulld(result, a, b);
      case Primitive::larger: return vpmaxsd(result, a, b);
      default: return vpminsd(result, a, b);
    }
  }

// The instruction for floats or for doubles.
#define WEFT_PS_OR_PD(name, ...) (is_double() ? name##pd(__VA_ARGS__) : name##ps(__VA_ARGS__))

  void primitive(const Xmm& result) {
    if (now_->arguments[2] != none) return multiply_add(result);
    if (now_->arguments[1] == none) return primitive_of_one(result);
    // Only the second operand can be in memory.
    const bool commutes =
        now_->primitive == Primitive::add || now_->primitive == Primitive::multiply;
    const std::size_t first = commutes && !homes_.of[now_->arguments[0]].in_register ? 1 : 0;
    const Xmm a = in_register(first, 0);
    const Vector b = argument(1 - first);
    switch (now_->primitive) {
      case Primitive::add: return WEFT_PS_OR_PD(vadd, result, a, b);
      case Primitive::subtract: return WEFT_PS_OR_PD(vsub, result, a, b);
      case Primitive::multiply: return WEFT_PS_OR_PD(vmul, result, a, b);
      case Primitive::divide: return WEFT_PS_OR_PD(vdiv, result, a, b);
      case Primitive::larger: return WEFT_PS_OR_PD(vmax, result, a, b);
      case Primitive::smaller: return WEFT_PS_OR_PD(vmin, result, a, b);
      case Primitive::bit_and: return vandps(result, a, b);
      case Primitive::bit_and_not: return vandnps(result, a, b);
      case Primitive::bit_or: return vorps(result, a, b);
      case Primitive::bit_xor: return vxorps(result, a, b);
      default: return is_double() ? vpaddq(result, a, b) : vpaddd(result, a, b);
    }
  }

  void primitive_of_one(const Xmm& result) {
    constexpr std::uint8_t down_and_quietly = 0b1001;
    const Xmm x = in_register(0, 0);
    switch (now_->primitive) {
      case Primitive::square_root: return WEFT_PS_OR_PD(vsqrt, result, x);
      case Primitive::shift_left:
        return is_double() ? vpsllq(result, x, 52) : vpslld(result, x, 23);
      case Primitive::shift_right:
        return is_double() ? vpsrlq(result, x, 52) : vpsrld(result, x, 23);
      default:
        return has_masks_ ? WEFT_PS_OR_PD(vrndscale, result, x, down_and_quietly)
                          : WEFT_PS_OR_PD(vround, result, x, down_and_quietly);
    }
  }

  /// These overwrite one of their operands, so the form depends on which the result may replace.
  void multiply_add(const Xmm& result) {
    const bool adds = now_->primitive == Primitive::multiply_add;
    const auto register_of = [&](std::size_t i) {
      return homes_.of[now_->arguments[i]].in_register;
    };
    const std::size_t first = register_of(1) == result.getIdx() || !register_of(0) ? 1 : 0;
    if (register_of(first) != result.getIdx() || register_of(2) == result.getIdx()) {
      copy(result, argument(2));
      const Xmm a = in_register(first, 1);
      const Vector b = argument(1 - first);
      return adds ? WEFT_PS_OR_PD(vfmadd231, result, a, b)
                  : WEFT_PS_OR_PD(vfnmadd231, result, a, b);
    }
    if (register_of(2)) {
      const Xmm c = in_register(2, 1);
      const Vector b = argument(1 - first);
      return adds ? WEFT_PS_OR_PD(vfmadd132, result, c, b)
                  : WEFT_PS_OR_PD(vfnmadd132, result, c, b);
    }
    const Xmm b = in_register(1 - first, 1);
    const Vector c = argument(2);
    adds ? WEFT_PS_OR_PD(vfmadd213, result, b, c) : WEFT_PS_OR_PD(vfnmadd213, result, b, c);
  }

#undef WEFT_PS_OR_PD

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
  Pool& pool_;

  // Of the current routine.
  const std::vector<Instruction>* routine_ = nullptr;
  const Instruction* now_ = nullptr;
  Homes homes_;
  /// Where the spill slots start in the scratch.
  Index slots_ = 0;
  /// How many of the caller's registers it uses.
  int saved_ = 0;
  std::vector<Index> masks_;
  /// Of the open loops and rare parts.
  std::deque<Xbyak::Label> labels_;
};

}  // namespace

std::unique_ptr<Assembler> x86_assembler(Index vector_bytes, Pool& pool) {
  return std::make_unique<X86>(vector_bytes, pool);
}

}  // namespace weft::codegen

#else

std::unique_ptr<weft::codegen::Assembler> weft::codegen::x86_assembler(Index /*vector_bytes*/,
                                                                       Pool& /*pool*/) {
  return nullptr;
}

#endif
