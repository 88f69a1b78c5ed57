#pragma once

#include <weft/graph/compile/plan.hpp>

#include <optional>
#include <vector>

namespace weft::compiler {

/// Work is shared among threads from about this many nanoseconds. A fork and join takes 1000 to
/// 2000, and results must then cross between caches.
inline constexpr double cost_worth_sharing = 12'000;

/// One operand of a step. Views are gone by now, so its type may differ from its source's.
struct Read {
  std::size_t source = 0;
  Type type;
  /// Whether each tile reads only its own rows.
  bool cut = false;
};

/// A leaf, or a kernel to run. The stages of the compiler fill in its fields from top to bottom.
struct Step {
  enum class Role : std::uint8_t {
    leaf,
    compute,
    partial_sum,  ///< A sum over rows that gives one result for each task...
    total,        ///< ...and the step that adds those up.
  };

  // Set by `lower`.
  Role role = Role::leaf;
  Value node{};
  std::vector<Read> reads{};
  std::vector<std::size_t> readers{};
  Traits traits{};
  double cost = 0;
  /// The rows that can be cut into tiles, or 0 if the step runs whole.
  Index rows = 0;
  Index preferred_rows = 1;
  /// The leaf of the variable whose next value this is.
  std::optional<std::size_t> updates{};

  // Set by `assign_stages` and `form_groups`.
  int stage = 0;
  std::size_t group = 0;
  std::size_t position = 0;
  /// The positions of the first and last steps with which this one goes through L1 strip by strip.
  std::size_t run_first = 0;
  std::size_t run_last = 0;
  Index strip_rows = 0;

  // Set by `lower` for leaves and outputs, and by `place` for the rest.
  std::optional<Address> home{};
  /// Whether `home` holds just the current strip.
  bool strip_local = false;
  /// Where a partial sum keeps the result of the current tile.
  Index tile_result = 0;
};

struct StepGroup {
  int stage = 0;
  std::vector<std::size_t> steps{};
  double cost = 0;
  Tiling tiling{};
};

/// The compiler's working form of a plan.
struct Schedule {
  std::vector<Step> steps;
  std::vector<StepGroup> groups;
  /// Whether all of it is too little work to be worth cutting up.
  bool serial = false;
};

/// Turns nodes into steps, and asks each op how it splits.
Schedule lower(const Computation& computation, bool tile, Plan& plan);
/// Puts each step in a stage, such that few stages are needed.
void assign_stages(Schedule& schedule);
/// Gathers the connected steps of each stage, and chooses their tiles and strips.
void form_groups(Schedule& schedule);
/// Gives each result a home: its variable, the arena or a thread's scratch.
void place(Schedule& schedule, Plan& plan);
/// Binds the kernels and lists the calls and tasks.
void emit(const Schedule& schedule, Plan& plan);

/// Whether each tile of `reader` needs only the same tile of the step that `read` names.
bool follows_tiles(const Schedule& schedule, const Step& reader, const Read& read);

}  // namespace weft::compiler
