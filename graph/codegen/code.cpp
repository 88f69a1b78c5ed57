#include <weft/graph/codegen/code.hpp>
#include <weft/graph/codegen/division.hpp>
#include <weft/graph/codegen/reorder.hpp>
#include <weft/graph/memory.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace weft::codegen {
namespace {

std::size_t hash_of(const Instruction& instruction) {
  auto hash = static_cast<std::size_t>(instruction.memory.offset + 7 * instruction.number) +
              31 * static_cast<std::size_t>(instruction.primitive) +
              static_cast<std::size_t>(instruction.opcode);
  for (const Id id : instruction.reads()) hash = hash * 1'000'003 + static_cast<std::size_t>(id);
  return hash;
}

/// The number of loops up to the last one that moves the address.
std::size_t depth_of_change(const Address& address) {
  std::size_t depth = address.steps.size();
  while (depth > 0 && address.steps[depth - 1] == 0) --depth;
  return depth;
}

}  // namespace

Index Pool::offset_of(std::span<const std::byte> bytes) {
  const auto [entry, is_new] = offsets_.try_emplace(
      {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, bytes_.size());
  if (is_new) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    bytes_.resize(round_up(std::ssize(bytes_), alignment));
  }
  return entry->second;
}

Index Pool::offset_of(double number, DType dtype) {
  const auto [entry, is_new] = vectors_.try_emplace({std::bit_cast<std::uint64_t>(number), dtype});
  if (!is_new) return entry->second;
  return entry->second = dispatch(dtype, [&]<class T>(T) {
           std::array<T, alignment / sizeof(T)> vector{};
           vector.fill(static_cast<T>(number));
           return offset_of(std::as_bytes(std::span(vector)));
         });
}

Code::Code(std::vector<Buffer> buffers, Pool& pool)
    : buffers_(std::move(buffers)), pool_(pool), stores_(buffers_.size()) {
  all_.reserve(256);
}

void Code::start_afresh(Index lanes, bool spare_the_divider) {
  spares_the_divider_ = spare_the_divider;
  lanes_ = used_lanes_ = lanes;
  std::ranges::fill(blocks_[0].known, none);
}

void Code::in_one_lane(const std::function<void()>& part) {
  const Index lanes = std::exchange(lanes_, 1);
  part();
  lanes_ = lanes;
}

Id Code::append(Instruction instruction, std::size_t depth) {
  const auto id = static_cast<Id>(all_.size());
  instruction.lanes = lanes_;
  all_.push_back(instruction);
  depth_of_.push_back(depth);
  // The blocks that are still open inside this one join its order only when they close.
  blocks_[depth].order.push_back(id);
  return id;
}

/// An equal instruction of that block, or else a new one.
Id Code::share(Instruction instruction, std::size_t depth) {
  instruction.lanes = lanes_;
  std::vector<Id>& known = blocks_[depth].known;
  Id& twin = known[hash_of(instruction) % known.size()];
  if (twin == none || all_[twin] != instruction) twin = append(instruction, depth);
  return twin;
}

/// Puts an instruction without effects in the outermost block that has its arguments.
Id Code::compute(Instruction instruction) {
  std::size_t outermost = blocks_.back().is_rare ? depth() : 0;
  for (const Id argument : instruction.arguments) {
    if (argument == none) continue;
    if (all_[argument].opcode == Opcode::variable) return append(instruction, depth());
    outermost = std::max(outermost, depth_of_[argument]);
  }
  return share(instruction, outermost);
}

Id Code::constant(double number, DType dtype) {
  return share({.opcode = Opcode::constant,
                .dtype = dtype,
                .memory = {.kind = Buffer::Kind::pool, .offset = pool_.offset_of(number, dtype)}},
               0);
}

Id Code::apply(Primitive primitive, std::initializer_list<Id> arguments) {
  Instruction instruction{
      .opcode = Opcode::primitive, .dtype = dtype_of(*arguments.begin()), .primitive = primitive};
  std::ranges::copy(arguments, instruction.arguments.begin());
  const auto [a, b, c, d] = instruction.arguments;
  if (primitive == Primitive::divide && spares_the_divider_ && !blocks_.back().is_rare &&
      depth_of_[a] == depth() && depth_of_[b] < depth())
    return divide_by_invariant(*this, a, b);
  return compute(instruction);
}

Id Code::select(Relation relation, const std::array<Id, 4>& arguments) {
  const auto [a, b, yes, no] = arguments;
  if (relation == Relation::less_equal && !is_float(dtype_of(a)))
    return select(Relation::less, {b, a, no, yes});
  return compute({.opcode = Opcode::select,
                  .arguments = arguments,
                  .dtype = dtype_of(a),
                  .relation = relation});
}

Id Code::select_rarely(Relation relation, const std::array<Id, 3>& arguments,
                       const std::function<Id()>& yes) {
  const auto [a, b, no] = arguments;
  const Id result = variable(no);
  blocks_.push_back({.is_rare = true});
  assign(result, select(relation, {a, b, yes(), result}));
  close_block({.opcode = Opcode::begin_rare,
               .arguments = {a, b, none, none},
               .dtype = dtype_of(a),
               .relation = relation},
              Opcode::end_rare);
  return result;
}

Id Code::call_out(LaneFunction callee, const std::array<Id, 2>& arguments) {
  return compute({.opcode = Opcode::call_out,
                  .arguments = {arguments[0], arguments[1], none, none},
                  .dtype = dtype_of(arguments[0]),
                  .number = used_lanes_,
                  .callee = callee});
}

Id Code::convert(Id x, DType dtype) {
  return dtype == dtype_of(x) ? x : compute({Opcode::convert, {x, none, none, none}, dtype});
}

Id Code::blend(Index bits, Id set, Id clear) {
  return compute({Opcode::blend, {set, clear, none, none}, dtype_of(set), bits});
}

Id Code::first_lanes(Id x, Index count, double rest) {
  const Instruction& source = all_[x];
  const bool has_zeros_there = source.opcode == Opcode::load && source.number == count &&
                               source.lanes == lanes_ && rest == 0;
  if (count == lanes_ || has_zeros_there) return x;
  return blend((Index{1} << count) - 1, x, constant(rest, dtype_of(x)));
}

Id Code::swap(Id x, Index run) {
  return compute({Opcode::swap, {x, none, none, none}, dtype_of(x), run});
}

Memory Code::memory_at(const Address& address) {
  const Buffer& buffer = buffers_[address.buffer];
  Memory memory{.kind = buffer.kind, .offset = address.offset};
  if (buffer.kind == Buffer::Kind::operand) {
    memory.pointer = share({.opcode = Opcode::pointer, .number = buffer.place}, 0);
  } else {
    memory.offset += buffer.place;
  }
  for (std::size_t outside = 0; outside < address.steps.size(); ++outside) {
    const Index step = address.steps[outside];
    if (step == 0) continue;
    const auto [entry, is_new] = blocks_[outside + 1].cursors.try_emplace({memory.cursor, step});
    if (is_new)
      entry->second = append({Opcode::cursor, {memory.cursor, none, none, none}}, outside);
    memory.cursor = entry->second;
  }
  return memory;
}

/// The value that holds these bytes, or `none` if they must be read from memory.
Id Code::forward_or_note_load(const Address& at, Index bytes) {
  Stores& stores = stores_[at.buffer];
  if (depth() > 0) stores.settle();
  if (const std::optional<Id> store = stores.source_of(at.offset, bytes))
    return all_[*store].arguments[0];
  stores.note_load(at.offset, bytes);
  return none;
}

Id Code::load(const Address& from, DType dtype, Index count, bool changes) {
  if (const Id value = forward_or_note_load(from, count * element_bytes(dtype)); value != none)
    return value;
  // Our own memory is padded, so a whole vector can be read from it.
  const bool is_padded = buffers_[from.buffer].kind != Buffer::Kind::operand;
  const Instruction load{.opcode = Opcode::load,
                         .dtype = dtype,
                         .number = is_padded && count > 1 ? lanes_ : count,
                         .memory = memory_at(from)};
  return changes ? append(load, depth()) : share(load, depth_of_change(from));
}

Id Code::splat(const Address& from, DType dtype) {
  if (lanes_ == 1) return load(from, dtype, 1);
  if (const Id value = forward_or_note_load(from, element_bytes(dtype)); value != none)
    return compute({Opcode::spread, {value, none, none, none}, dtype});
  return share({.opcode = Opcode::splat, .dtype = dtype, .memory = memory_at(from)},
               depth_of_change(from));
}

void Code::store(Id x, const Address& to, Index count, bool may_spill) {
  const Index bytes = count * element_bytes(dtype_of(x));
  const Id store = append({Opcode::store,
                           {x, none, none, none},
                           dtype_of(x),
                           may_spill ? lanes_ : count,
                           memory_at(to)},
                          depth());
  depth() == 0 ? stores_[to.buffer].note_store(to.offset, bytes, store)
               : stores_[to.buffer].settle();
}

Id Code::variable(Id first) {
  return append({Opcode::variable, {first, none, none, none}, dtype_of(first)}, depth());
}

void Code::assign(Id variable, Id x) {
  append({Opcode::assign, {variable, x, none, none}, dtype_of(x)}, depth());
}

void Code::loop(Index turns, const std::function<void()>& body) {
  blocks_.emplace_back();
  body();
  for (const auto& [start_and_step, cursor] : blocks_.back().cursors) {
    append({.opcode = Opcode::advance,
            .arguments = {cursor, none, none, none},
            .number = start_and_step.second},
           depth());
  }
  close_block({.opcode = Opcode::begin_loop, .number = turns}, Opcode::end_loop);
}

void Code::reorder_body(const Target& target) {
  blocks_.back().order = reorder(all_, blocks_.back().order, target);
}

void Code::close_block(const Instruction& begin, Opcode end) {
  const std::vector<Id> body = std::move(blocks_.back().order);
  blocks_.pop_back();
  const Id first = append(begin, depth());
  blocks_.back().order.insert(blocks_.back().order.end(), body.begin(), body.end());
  append({end, {end == Opcode::end_loop ? first : none, none, none, none}}, depth());
}

std::vector<Instruction> Code::finish() {
  std::vector<bool> is_needed(all_.size());
  for (std::size_t id = 0; id < all_.size(); ++id) {
    const bool is_straight_store = all_[id].opcode == Opcode::store && depth_of_[id] == 0;
    is_needed[id] = !all_[id].gives_a_value() && !is_straight_store;
  }
  for (std::size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
    if (buffers_[buffer].kind == Buffer::Kind::operand) stores_[buffer].settle();
    for (const Id store : stores_[buffer].needed()) is_needed[store] = true;
  }
  const std::vector<Id>& order = blocks_[0].order;
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    if (!is_needed[*id]) continue;
    for (const Id read : all_[*id].reads()) {
      if (read != none) is_needed[read] = true;
    }
  }

  std::vector<Instruction> routine;
  routine.reserve(order.size());
  std::vector<Id> new_id(all_.size());
  const auto renumber = [&](Id& id) { id = id == none ? none : new_id[id]; };
  for (const Id id : order) {
    if (!is_needed[id]) continue;
    new_id[id] = static_cast<Id>(routine.size());
    Instruction& kept = routine.emplace_back(all_[id]);
    std::ranges::for_each(kept.arguments, renumber);
    renumber(kept.memory.pointer);
    renumber(kept.memory.cursor);
  }
  return routine;
}

}  // namespace weft::codegen
