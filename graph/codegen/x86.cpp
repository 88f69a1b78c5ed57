// The back end for AVX-512 and AVX2. It only chooses instructions: loops, lanes and registers are
// settled before, and x86_frame.hpp finds the operands.

#include <weft/graph/codegen/x86.hpp>

#ifdef WEFT_HAS_XBYAK

#include <weft/graph/codegen/x86_frame.hpp>

#include <algorithm>
#include <bit>
#include <deque>

namespace weft::codegen {
namespace {

using namespace x86;

class X86 final : public Assembler, private Frame {
 public:
  X86(Index vector_bytes, Pool& pool) : Frame(vector_bytes), pool_(pool) {}

  /// Measured on Zen 5 and Sapphire Rapids. Zen 5 issues twice as much, and has the registers to
  /// look that far ahead only with AVX-512.
  Target target() const override {
    if (has_masks_ && __builtin_cpu_is("amd")) return {64, 16, 64, 8};
    return {has_masks_ ? 64 : 32, 8, 40, has_masks_ ? 24 : 12};
  }

  Routine add(const std::vector<Instruction>& routine, Index scratch_bytes) override {
    while (getSize() % alignment != 0) int3();
    const auto offset = static_cast<Index>(getSize());
    enter(routine, scratch_bytes);
    for (Id id = 0; id < std::ssize(routine); ++id) emit(id);
    leave();
    return {offset, scratch_in_use()};
  }

  std::span<const std::byte> bytes() override {
    readyRE();
    return std::as_bytes(std::span(getCode(), getSize()));
  }

 private:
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

  Pool& pool_;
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
