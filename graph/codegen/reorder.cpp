// List scheduling. A processor reorders only a hundred or so instructions, and an exponential or a
// division keeps those after it waiting. So a model of the processor runs the body, and wherever
// the next instruction would wait, takes the first later one that would not. It looks ahead no
// further than that, which keeps few values alive.
//
//     exp(a), step by step;  exp(b), step by step   ->   the steps of both, in turns

#include <weft/graph/codegen/reorder.hpp>

#include <algorithm>
#include <queue>

namespace weft::codegen {
namespace {

bool divides(const Instruction& instruction) {
  return instruction.opcode == Opcode::primitive &&
         (instruction.primitive == Primitive::divide ||
          instruction.primitive == Primitive::square_root);
}

/// These wait for nothing, so each goes just ahead of its first reader.
bool loads(const Instruction& instruction) {
  return instruction.opcode == Opcode::load || instruction.opcode == Opcode::splat;
}

/// One instruction, or a whole rare part with the variable that it sets.
struct Piece {
  std::span<const Id> instructions;
  std::vector<std::size_t> followers{};
  std::vector<std::size_t> loads{};
  int unplaced_sources = 0;
  Index earliest = 0;
  bool is_placed = false;
};

template <class T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

class Reordering {
 public:
  Reordering(const std::vector<Instruction>& all, const std::vector<Id>& body, const Target& target)
      : all_(all), target_(target) {
    std::unordered_map<Id, std::size_t> piece_of;
    std::optional<std::size_t> last_store;
    std::vector<std::size_t> loads_since;
    for (auto first = body.begin(); first != body.end();) {
      auto last = first;
      if (all[*first].opcode == Opcode::begin_rare) {
        while (all[*last].opcode != Opcode::end_rare) ++last;
      }
      const std::size_t index = pieces_.size();
      pieces_.push_back({{first, ++last}});
      for (; first != last; ++first) {
        for (const Id read : all[*first].arguments) {
          const auto source = piece_of.find(read);
          if (source != piece_of.end() && source->second != index) link(source->second, index);
        }
        piece_of[*first] = index;
        // Later readers of a variable want what is assigned here.
        if (all[*first].opcode == Opcode::assign) piece_of[all[*first].arguments[0]] = index;
      }
      // An output may overwrite an input, so stores keep their order, and follow the loads before.
      if (loads(head_of(index))) loads_since.push_back(index);
      if (head_of(index).opcode != Opcode::store) continue;
      if (last_store) link(*last_store, index);
      for (const std::size_t load : std::exchange(loads_since, {})) link(load, index);
      last_store = index;
    }
  }

  std::vector<Id> run() {
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (pieces_[i].unplaced_sources == 0 && !loads(head_of(i))) pending_.emplace(0, i);
    }
    for (Index divider_is_free = 0; !(pending_.empty() && ready_.empty() && divisions_.empty());
         ++now_) {
      for (; !pending_.empty() && pending_.top().first <= now_; pending_.pop())
        (divides(head_of(pending_.top().second)) ? divisions_ : ready_).push(pending_.top().second);
      const bool can_divide = !divisions_.empty() && now_ >= divider_is_free;
      if (can_divide) divider_is_free = now_ + target_.turn_at_the_divider;
      LeastFirst<std::size_t>& queue = can_divide ? divisions_ : ready_;
      if (queue.empty()) continue;
      place(queue.top());
      queue.pop();
    }
    return std::move(order_);
  }

 private:
  [[nodiscard]] const Instruction& head_of(std::size_t piece) const {
    return all_[pieces_[piece].instructions.front()];
  }

  void link(std::size_t source, std::size_t reader) {
    if (loads(head_of(source))) return pieces_[reader].loads.push_back(source);
    pieces_[source].followers.push_back(reader);
    ++pieces_[reader].unplaced_sources;
  }

  void place(std::size_t index) {
    Piece& piece = pieces_[index];
    if (std::exchange(piece.is_placed, true)) return;
    for (const std::size_t load : piece.loads) place(load);
    order_.insert(order_.end(), piece.instructions.begin(), piece.instructions.end());
    const Instruction& head = head_of(index);
    Index latency = divides(head) ? target_.latency_of_dividing : target_.latency;
    // A copy takes no time, and the processor guesses its way past a rare part.
    if (!head.gives_a_value() || head.opcode == Opcode::variable) latency = 0;
    for (const std::size_t i : piece.followers) {
      Piece& follower = pieces_[i];
      follower.earliest = std::max(follower.earliest, now_ + latency);
      if (--follower.unplaced_sources == 0) pending_.emplace(follower.earliest, i);
    }
  }

  const std::vector<Instruction>& all_;
  Target target_;
  std::vector<Piece> pieces_;
  Index now_ = 0;
  /// Pieces whose sources are placed, by when their results arrive.
  LeastFirst<std::pair<Index, std::size_t>> pending_;
  LeastFirst<std::size_t> ready_;
  LeastFirst<std::size_t> divisions_;
  std::vector<Id> order_;
};

}  // namespace

std::vector<Id> reorder(const std::vector<Instruction>& all, const std::vector<Id>& body,
                        const Target& target) {
  return Reordering(all, body, target).run();
}

}  // namespace weft::codegen
