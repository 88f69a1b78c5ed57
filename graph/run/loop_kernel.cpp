// Runs a loop. A step is a list of calls on a list of pointers. States take turns between two
// buffers, so there is one list for the even steps and one for the odd, and between steps only the
// pointers into sequences move.

#include <weft/graph/compile/body_plan.hpp>
#include <weft/graph/run/interpreter.hpp>
#include <weft/graph/run/workspace.hpp>

#include <algorithm>
#include <mutex>

namespace weft::compiler {
namespace {

/// A body with stages as one call. Its threads wait for each other at every step.
class StagedBody {
 public:
  explicit StagedBody(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  void operator()(Operands at) {
    std::unique_ptr<detail::Workspace> workspace = borrow();
    workspace->attach(at);
    workspace->run(0);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

 private:
  std::unique_ptr<detail::Workspace> borrow() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<detail::Workspace>(plan_);
    std::unique_ptr<detail::Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  std::shared_ptr<const Plan> plan_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<detail::Workspace>> idle_;
};

class LoopRunner {
 public:
  LoopRunner(const Course& course, std::shared_ptr<const BodyPlan> body)
      : course_(course), body_(std::move(body)), plan_(body_->plan) {
    if (body_->is_flat) {
      for (const Stage& stage : plan_.stages) {
        const Group& group = plan_.groups[stage.tasks[0].group];
        append(group.tiling.tiles == 1 ? group.last_tile : group.full_tile, full_tile_);
        append(group.last_tile, last_tile_);
      }
    } else {
      call_stages();
    }
    lay_out_scratch();
  }

  [[nodiscard]] Index scratch_bytes() const { return scratch_bytes_; }

  void run(Operands at, Index parts) const {
    Stretch stretch(course_, at);
    if (body_->tiling.tiles > 1) {
      for (Index tile = at.first_row; tile < at.first_row + parts; ++tile)
        run_tile(at, stretch, tile);
      return;
    }
    if (parts_of_loop(course_, *body_) > 1) {
      stretch.first += at.first_row * stretch.direction;
      stretch.count = parts;
    }
    run_tile(at, stretch, 0);
  }

 private:
  /// A pointer that goes along a sequence.
  struct Cursor {
    std::size_t operand;
    /// From one step to the next but one.
    Index stride;
  };

  struct Place {
    std::byte* start = nullptr;
    /// From one position to the next.
    Index stride = 0;
    /// Whether it holds only the rows of this tile.
    bool has_one_tile = false;
  };

  /// Where a run of one tile is.
  struct Start {
    Operands at;
    Index tile;
    Index position;
    /// Which of its two buffers each state is in.
    Index buffer;
  };

  static void append(const Routine& part, Routine& whole) {
    for (const Call& call : part.calls)
      whole.calls.push_back({call.target, call.first_operand + whole.operands.size()});
    whole.operands.insert(whole.operands.end(), part.operands.begin(), part.operands.end());
  }

  void call_stages() {
    auto staged = std::make_shared<StagedBody>(std::shared_ptr<const Plan>(body_, &plan_));
    staged_.kernel = [staged](Operands at) { (*staged)(at); };
    for (std::size_t i = plan_.outputs.size(); i-- > 0;)
      last_tile_.operands.push_back({first_output() + i});
    last_tile_.calls.push_back({&staged_, plan_.outputs.size() - 1});
    for (std::size_t i = 0; i < plan_.inputs.size(); ++i)
      last_tile_.operands.push_back({Address::first_feed + i});
  }

  [[nodiscard]] std::size_t first_output() const {
    return Address::first_feed + plan_.inputs.size();
  }

  /// The bytes of an output that a tile computes, if it has this many rows.
  [[nodiscard]] Index bytes_in_tile(std::size_t output, Index rows) const {
    const Type& type = plan_.outputs[output];
    return body_->is_tiled[output] ? rows * type.row_bytes() : type.bytes();
  }

  void lay_out_scratch() {
    const auto take = [&](Index bytes) {
      return std::exchange(scratch_bytes_, scratch_bytes_ + round_up(bytes, alignment));
    };
    const std::size_t operands = std::max(full_tile_.operands.size(), last_tile_.operands.size());
    list_bytes_ = round_up(static_cast<Index>(operands * sizeof(void*)), alignment);
    take(2 * list_bytes_);
    cursors_ = take(static_cast<Index>(operands * sizeof(Cursor)));
    for (std::size_t i = 0; i < plan_.outputs.size(); ++i) {
      // What has no rows is emitted by the first tile alone, so the others need a place for it.
      const bool is_own =
          i < course_.first_emitted() || (body_->tiling.tiles > 1 && !body_->is_tiled[i]);
      const Index bytes = is_own ? bytes_in_tile(i, body_->tiling.tile_rows) : 0;
      buffers_.push_back({take(bytes), take(i < course_.states ? bytes : 0)});
      if (i + course_.saved < plan_.outputs.size())
        filled_bytes_.push_back(plan_.outputs[i].bytes());
    }
    arena_ = take(body_->is_flat ? plan_.arena_bytes : 0);
    scratch_ = take(body_->is_flat ? plan_.scratch_bytes : 0);
  }

  /// Where the block of an address is in one step.
  [[nodiscard]] Place block_of(std::size_t block, const Start& start) const {
    std::byte* const scratch = start.at.scratch;
    if (block == Address::scratch) return {scratch + scratch_};
    if (block == Address::arena) return {scratch + arena_};
    if (block < first_output()) return input_block(block - Address::first_feed, start);
    const std::size_t output = block - first_output();
    if (output < plan_.outputs.size()) return output_block(output, start);
    return {static_cast<std::byte*>(plan_.residents[output - plan_.outputs.size()].data())};
  }

  [[nodiscard]] Place input_block(std::size_t input, const Start& start) const {
    if (input < course_.states) return own_buffer(input, start.buffer, start);
    const Index stride = input < course_.first_captured() ? plan_.inputs[input].bytes() : 0;
    return {static_cast<std::byte*>(start.at.pointers[input + 1]), stride};
  }

  [[nodiscard]] Place output_block(std::size_t output, const Start& start) const {
    if (output < course_.states) return own_buffer(output, 1 - start.buffer, start);
    const bool is_emitted =
        output >= course_.first_emitted() && (start.tile == 0 || body_->is_tiled[output]);
    return is_emitted ? Place{start.at.output<std::byte>(output), plan_.outputs[output].bytes()}
                      : own_buffer(output, 0, start);
  }

  /// A state has the number of its output.
  [[nodiscard]] Place own_buffer(std::size_t output, Index which, const Start& start) const {
    return {start.at.scratch + buffers_[output][which], 0, body_->is_tiled[output]};
  }

  [[nodiscard]] Place locate(const Address& address, const Start& start) const {
    Place place = block_of(address.block, start);
    place.start += address.offset + start.position * place.stride;
    if (!place.has_one_tile) place.start += start.tile * address.per_tile;
    return place;
  }

  void run_tile(Operands at, const Stretch& stretch, Index tile) const {
    const Tiling& tiling = body_->tiling;
    const Index first_row = tile * tiling.tile_rows;
    const Index rows = std::min(tiling.tile_rows, tiling.rows - first_row);
    for (std::size_t i = 0; i < course_.states; ++i) {
      const Index start = body_->is_tiled[i] ? bytes_in_tile(i, first_row) : 0;
      std::copy_n(at.input<std::byte>(i) + start, bytes_in_tile(i, rows),
                  at.scratch + buffers_[i][0]);
    }
    const Index taken = stretch.count > 0 ? run_steps(at, stretch, tile) : 0;
    for (std::size_t i = 0; i < course_.states; ++i) {
      if (tile > 0 && !body_->is_tiled[i]) continue;
      const Index start = body_->is_tiled[i] ? bytes_in_tile(i, first_row) : 0;
      std::copy_n(at.scratch + buffers_[i][taken % 2], bytes_in_tile(i, rows),
                  at.output<std::byte>(i) + start);
    }
    if (course_.limit && tile == 0) finish_early(course_, stretch, taken, filled_bytes_, at);
  }

  /// Gives the number of steps that ran.
  [[nodiscard]] Index run_steps(Operands at, const Stretch& stretch, Index tile) const {
    const Routine& routine = tile + 1 == body_->tiling.tiles ? last_tile_ : full_tile_;
    auto** now = reinterpret_cast<void**>(at.scratch);
    auto** next = reinterpret_cast<void**>(at.scratch + list_bytes_);
    auto* const first_cursor = reinterpret_cast<Cursor*>(at.scratch + cursors_);
    Cursor* last_cursor = first_cursor;
    for (std::size_t i = 0; i < routine.operands.size(); ++i) {
      const Place place = locate(routine.operands[i], {at, tile, stretch.first, 0});
      now[i] = place.start;
      next[i] = locate(routine.operands[i], {at, tile, stretch.first + stretch.direction, 1}).start;
      if (place.stride != 0) *last_cursor++ = {i, 2 * place.stride * stretch.direction};
    }
    const auto* stop =
        course_.stops ? reinterpret_cast<std::int32_t*>(at.scratch + buffers_[course_.states][0])
                      : nullptr;
    const Index first_row = tile * body_->tiling.tile_rows;
    std::byte* const scratch = at.scratch + scratch_ + plan_.kernel_scratch;
    const std::span<const Call> calls = routine.calls;
    for (Index step = 0; step < stretch.count; ++step, std::swap(now, next)) {
      for (const Call& call : calls) {
        try {
          call.target->kernel(
              {now + call.first_operand, call.target->is_of_a_tile ? first_row : 0, scratch});
        } catch (...) {
          rethrow_in_step(*call.target, stretch.first + step * stretch.direction);
        }
      }
      if (stop != nullptr && *stop != 0) return step + 1;
      for (const Cursor& cursor : std::span(first_cursor, last_cursor))
        now[cursor.operand] = static_cast<std::byte*>(now[cursor.operand]) + cursor.stride;
    }
    return stretch.count;
  }

  [[noreturn]] static void rethrow_in_step(const BoundKernel& kernel, Index position) {
    try {
      if (kernel.nodes.empty()) throw;
      rethrow_at(kernel.nodes.back());
    } catch (const Error& error) {
      fail("{}, in step {}", error.what(), position);
    }
  }

  Course course_;
  std::shared_ptr<const BodyPlan> body_;
  const Plan& plan_;
  BoundKernel staged_;
  Routine full_tile_;
  Routine last_tile_;
  std::vector<Index> filled_bytes_;

  // The scratch starts with the two lists of pointers. These are the offsets of the rest.
  Index list_bytes_ = 0;
  Index cursors_ = 0;
  /// For each output of the body.
  std::vector<std::array<Index, 2>> buffers_;
  Index arena_ = 0;
  Index scratch_ = 0;
  Index scratch_bytes_ = 0;
};

}  // namespace

Compiled loop_kernel(const Course& course, std::shared_ptr<const BodyPlan> body, Index parts) {
  const auto runner = std::make_shared<const LoopRunner>(course, std::move(body));
  return {[runner, parts](Operands at) { runner->run(at, parts); }, runner->scratch_bytes()};
}

}  // namespace weft::compiler
