#pragma once

#include <weft/graph/compile/folder.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/program.hpp>

#include <deque>
#include <string>
#include <vector>

namespace weft::compiler {

struct BodyPlan;
struct Shared;

/// Where an operand lives: `offset` bytes into one of a run's blocks of memory, moved along for
/// each tile.
struct Address {
  /// The blocks are these three, then the feeds, the outputs and Plan::residents.
  enum Block : std::uint8_t { scratch, arena, call, first_feed };

  std::size_t block = scratch;
  Index offset = 0;
  Index per_tile = 0;
};

enum class Purpose : std::uint8_t {
  op,      ///< One node's own kernel.
  region,  ///< Several nodes, or one that has only an expression.
  total,   ///< Adds up the chunks of a sum over rows.
  backup,  ///< Saves a tile of a variable; see Backup.
};

/// A kernel for one size of tile.
struct BoundKernel {
  Kernel kernel;
  Index scratch_bytes = 0;
  Purpose purpose = Purpose::op;
  /// Those that it computes, in order.
  std::vector<Value> nodes{};
  /// For a region, those that it stores.
  std::vector<Value> stored{};
  /// The variables whose next values it computes.
  Updates updates{};
  /// Whether it works on some rows, and so must be told where they start.
  bool is_of_a_tile = false;
  /// For a loop.
  std::shared_ptr<BodyPlan> body{};
};

struct Call {
  const BoundKernel* target = nullptr;
  /// Where `Operands::pointers` starts among the routine's operands.
  std::size_t first_operand = 0;
};

/// The flat list of calls that computes one tile.
struct Routine {
  std::vector<Call> calls;
  std::vector<Address> operands;
};

/// How a group's rows are cut. It depends on shapes alone, never on the number of threads.
struct Tiling {
  Index rows = 1;
  Index tile_rows = 1;
  Index tiles = 1;
  /// A task runs this many tiles in order. They are whole chunks of each sum over rows.
  Index tiles_per_task = 1;
  Index tasks = 1;
};

/// Nodes that go through the cache together, a tile of rows at a time.
struct Group {
  Tiling tiling;
  Routine full_tile{};
  Routine last_tile{};
};

struct Task {
  std::size_t group = 0;
  Index index = 0;
  double cost = 0;
};

/// Tasks that may run in any order, or all at once.
struct Stage {
  std::vector<Task> tasks;
  double cost = 0;
  /// Whether the work repays waking other threads.
  bool shared = false;
};

/// An update that could not be made in place; it is copied from the arena once all else is done.
struct Commit {
  Value variable;
  Index offset = 0;
};

/// The old value of a variable that is updated in place while some kernel can still throw. In the
/// arena, a mark for each tile says whether it has been saved, and the saved tiles follow those.
struct Backup {
  Value variable;
  Index offset = 0;
  Index tiles = 1;
  Index tile_bytes = 0;

  static constexpr Index bytes_of_marks(Index tiles) { return round_up(tiles, alignment); }
};

/// All that is needed to run a computation at one set of sizes. It is never changed by a run.
struct Plan : weft::Plan {
  Plan() = default;
  // Calls point into `kernels`, so a plan moves but is not copied. Moving a deque may allocate.
  Plan(Plan&&) = default;  // NOLINT(performance-noexcept-move-constructor)
  Plan& operator=(Plan&&) = default;
  ~Plan() = default;

  Sizes sizes;
  std::vector<Type> inputs;
  std::vector<Type> outputs;
  /// The constants and variables.
  std::vector<Tensor> residents;
  /// Those of them that other plans may share.
  Folded folded;
  std::deque<BoundKernel> kernels;
  std::vector<Group> groups;
  std::vector<Stage> stages;
  std::vector<Commit> commits;
  std::vector<Backup> backups;
  /// Of generated code and its constants, which plans may share; 0 if regions run portably.
  Index code_bytes = 0;
  Index arena_bytes = 0;
  /// For each thread. Results come first, and from `kernel_scratch` on it is the kernels' own.
  Index scratch_bytes = 0;
  Index kernel_scratch = 0;
};

/// `shared` is from other plans of the same computation and options, and gains this one's part.
Plan make_plan(const Computation& computation, const Sizes& sizes, const CompileOptions& options,
               Shared& shared);
Plan make_plan(const Computation& computation, const Sizes& sizes, const CompileOptions& options);

/// Users see only the base of a plan, and no other class derives from that.
inline const Plan& inside(const weft::Plan& plan) { return static_cast<const Plan&>(plan); }

}  // namespace weft::compiler
