// Linear scan (Poletto and Sarkar 1999). A value has one home for all of its life, so loops and
// rare parts need no moves at their edges. When registers run out, the value with the fewest uses
// for its length goes to memory, from where x86 can often read it at no cost.

#include <weft/graph/codegen/registers.hpp>

#include <algorithm>

namespace weft::codegen {
namespace {

/// How much more often than the code around it a loop's body is taken to run, and a rare part less.
constexpr double frequency_of_a_loop = 16;

/// A value's life starts at its own instruction.
struct Life {
  Id last = 0;
  /// Each use counts by how often it runs.
  double uses = 0;
  int readers = 0;
};

/// What a register holds, or held last.
struct Holder {
  Id value = none;
  Id last = none;
  /// What it would cost to take the register from it.
  double worth = 0;
};

class Allocation {
 public:
  explicit Allocation(const std::vector<Instruction>& routine)
      : routine_(routine), lives_(routine.size()), is_folded_(routine.size()) {
    homes_.of.resize(routine.size());
    measure_lives();
    fold_loads();
  }

  void scan(bool of_vectors, int registers) {
    std::vector<Holder> holders(registers);
    for (Id id = 0; id < std::ssize(routine_); ++id) {
      const Instruction& instruction = routine_[id];
      if (!instruction.gives_a_value() || instruction.gives_a_vector() != of_vectors ||
          is_folded_[id])
        continue;
      const Holder wanted{id, lives_[id].last, lives_[id].uses / (lives_[id].last - id + 1)};
      auto chosen = vacant_register(id, holders);
      if (chosen == holders.end()) {
        chosen = std::ranges::min_element(holders, {}, &Holder::worth);
        if (chosen->worth >= wanted.worth) continue;
        homes_.of[chosen->value].in_register.reset();
      }
      *chosen = wanted;
      homes_.of[id].in_register = static_cast<int>(chosen - holders.begin());
    }
  }

  Homes finish() {
    if (std::ranges::count(routine_, Opcode::call_out, &Instruction::opcode) > 0)
      note_live_registers();
    std::vector<Id> holders;
    for (Id id = 0; id < std::ssize(routine_); ++id) {
      const Instruction& instruction = routine_[id];
      const bool can_be_read_again = is_folded_[id] || instruction.opcode == Opcode::constant ||
                                     instruction.opcode == Opcode::pointer;
      if (!instruction.gives_a_value() || homes_.of[id].in_register || can_be_read_again) continue;
      auto vacant =
          std::ranges::find_if(holders, [&](Id holder) { return lives_[holder].last < id; });
      if (vacant == holders.end()) vacant = holders.emplace(vacant);
      *vacant = id;
      homes_.of[id].slot = vacant - holders.begin();
    }
    homes_.slots = std::ssize(holders);
    return std::move(homes_);
  }

 private:
  void measure_lives() {
    std::vector<Id> end_of(routine_.size());
    for (Id id = 0; id < std::ssize(routine_); ++id) {
      if (routine_[id].opcode == Opcode::end_loop) end_of[routine_[id].arguments[0]] = id;
    }
    std::vector<Id> loops;
    double frequency = 1;
    for (Id id = 0; id < std::ssize(routine_); ++id) {
      const Opcode opcode = routine_[id].opcode;
      lives_[id].last = id;
      for (const Id read : routine_[id].reads()) {
        if (read == none) continue;
        // A value from outside a loop is needed again on the next turn.
        const auto entered = std::ranges::upper_bound(loops, read);
        Life& life = lives_[read];
        life.last = std::max(life.last, entered == loops.end() ? id : end_of[*entered]);
        life.uses += frequency;
        ++life.readers;
      }
      if (opcode == Opcode::begin_loop) loops.push_back(id);
      if (opcode == Opcode::end_loop) loops.pop_back();
      if (opcode == Opcode::begin_loop || opcode == Opcode::end_rare)
        frequency *= frequency_of_a_loop;
      if (opcode == Opcode::end_loop || opcode == Opcode::begin_rare)
        frequency /= frequency_of_a_loop;
      // A spilled result must be stored as well.
      if (opcode != Opcode::constant && opcode != Opcode::pointer) lives_[id].uses += frequency;
    }
  }

  /// Leaves the loading of a whole vector to its one reader, if nothing between them has an effect.
  void fold_loads() {
    Id last_effect = none;
    for (Id id = 0; id < std::ssize(routine_); ++id) {
      const Instruction& reader = routine_[id];
      for (const Id read : reader.arguments) {
        if (read <= last_effect || lives_[read].readers != 1) continue;
        const Instruction& load = routine_[read];
        const bool is_whole = load.opcode == Opcode::load && load.number == reader.lanes &&
                              load.number * element_bytes(load.dtype) >= 16;
        if (!is_whole && load.opcode != Opcode::constant) continue;
        is_folded_[read] = true;
        for (const Id part : {load.memory.pointer, load.memory.cursor}) {
          if (part != none) lives_[part].last = std::max(lives_[part].last, id);
        }
      }
      if (!reader.gives_a_value() || reader.opcode == Opcode::begin_loop) last_effect = id;
    }
  }

  /// Best of all one that an argument has just left, which saves a multiply-add a move.
  std::vector<Holder>::iterator vacant_register(Id id, std::vector<Holder>& holders) const {
    const std::array<Id, 4>& arguments = routine_[id].arguments;
    for (auto read = arguments.rbegin(); read != arguments.rend(); ++read) {
      const std::optional<int> number = *read != none ? homes_.of[*read].in_register : std::nullopt;
      if (number && holders[*number].last <= id) return holders.begin() + *number;
    }
    return std::ranges::find_if(holders, [&](const Holder& holder) { return holder.last <= id; });
  }

  void note_live_registers() {
    std::map<int, Id> holders;
    for (Id id = 0; id < std::ssize(routine_); ++id) {
      if (routine_[id].opcode == Opcode::call_out) {
        std::vector<int>& live = homes_.live_across[id];
        for (const auto& [number, value] : holders) {
          if (lives_[value].last > id) live.push_back(number);
        }
      }
      if (routine_[id].gives_a_vector() && homes_.of[id].in_register)
        holders[*homes_.of[id].in_register] = id;
    }
  }

  const std::vector<Instruction>& routine_;
  std::vector<Life> lives_;
  std::vector<bool> is_folded_;
  Homes homes_;
};

}  // namespace

Homes allocate_registers(const std::vector<Instruction>& routine, int vectors, int integers) {
  Allocation allocation(routine);
  allocation.scan(true, vectors);
  allocation.scan(false, integers);
  return allocation.finish();
}

}  // namespace weft::codegen
