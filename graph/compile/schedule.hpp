#pragma once

#include <weft/graph/compile/shared.hpp>
#include <weft/graph/expression/expressible.hpp>
#include <weft/graph/run/strips.hpp>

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

/// A leaf, or one result of a kernel. The stages of the compiler fill in its fields from top to
/// bottom.
struct Step {
  enum class Role : std::uint8_t {
    leaf,
    compute,
    further_output,  ///< Of the TupleOp whose step it reads, and follows.
    partial_sum,     ///< A sum over rows that gives a total for each chunk of them...
    total,           ///< ...and the step that adds those up.
  };

  // Set by `lower`.
  Role role = Role::leaf;
  Value node{};
  Type type{};
  std::vector<Read> reads{};
  std::vector<std::size_t> readers{};
  Traits traits{};
  double cost = 0;
  /// The rows that can be cut into tiles, or 0 if the step runs whole.
  Index rows = 0;
  Split split{};
  /// For a loop: the plan of its body.
  std::shared_ptr<BodyPlan> body{};
  /// Whether its "rows" are parts of a loop, each of which finds its own place in the results.
  bool writes_whole = false;
  /// For both steps of a sum over rows.
  Blocks blocks{};
  /// Its op, if that can be part of a region.
  const expression::Expressible* expressible = nullptr;
  /// The leaf of the variable whose next value this is.
  std::optional<std::size_t> updates{};

  // Set by `assign_stages`, `form_groups` and `form_regions`.
  int stage = 0;
  std::size_t group = 0;
  /// Which of its group's units it is in.
  std::size_t position = 0;

  // Set by `lower` for leaves and outputs, and by `place` for the rest.
  /// Nothing for a result that never leaves its region.
  std::optional<Address> home{};
  /// For an update that is made in place while something can still throw, its Backup's offset.
  std::optional<Index> backup{};
};

/// The steps of one kernel call: an op's, or a region's.
struct Unit {
  std::vector<std::size_t> steps{};
  bool is_region = false;
};

struct StepGroup {
  int stage = 0;
  std::vector<std::size_t> steps{};
  double cost = 0;
  Tiling tiling{};
  /// In the order that they run.
  std::vector<Unit> units{};
};

/// The compiler's working form of a plan.
struct Schedule {
  /// Appends a step, lists it among the readers of its sources, and gives its number.
  std::size_t add(Step step);

  std::vector<Step> steps;
  std::vector<StepGroup> groups;
  /// Whether each stage is one group. There is just one if all is too little work to cut up.
  bool serial = false;
  /// How often a task runs before threads wait for each other.
  double repeats = 1;
  /// As Shared::sizes_vary.
  bool sizes_vary = false;
};

/// When `lower` cuts steps by rows.
enum class Cuts : std::uint8_t { never, if_worthwhile, always };

inline bool cuts_rows(const CompileOptions& options) {
  return options.tile && !options.stop_at_nan;
}

/// The passes of passes.hpp that run for each plan.
Computation make_exact(const Computation& computation, const Sizes& sizes,
                       const CompileOptions& options, Folder& folder);
/// The passes below, in their order.
Plan plan_exact(const Computation& exact, const Sizes& sizes, const CompileOptions& options,
                Shared& shared);
/// Those from `form_regions` on.
void finish_plan(Schedule& schedule, const CompileOptions& options, Shared& shared, Plan& plan);

/// Turns nodes into steps, and asks each op how it splits.
Schedule lower(const Computation& computation, const CompileOptions& options, Cuts cuts,
               Shared& shared, Plan& plan);
/// Puts each step in a stage, such that few stages are needed.
void assign_stages(Schedule& schedule);
/// Computes a large and cheap result again in each stage that reads it.
void recompute_cheap_steps(Schedule& schedule);
/// Gathers the connected steps of each stage, and chooses their tiles.
void form_groups(Schedule& schedule);
/// Makes units of each group's steps. Without `grow`, each region has one step.
void form_regions(Schedule& schedule, bool grow);
/// Gives each result a home: its variable, the arena or a thread's scratch.
void place(Schedule& schedule, Plan& plan);
/// Makes the kernels and lists the calls and tasks.
void emit(const Schedule& schedule, bool generate_code, codegen::Routines& routines, Plan& plan);

/// Whether each tile of `reader` needs only the same tile of the step that `read` names.
bool follows_tiles(const Schedule& schedule, const Step& reader, const Read& read);

/// The signature of `rows` of a step's rows, or of the whole step if it has none.
Signature signature_of(const Step& step, Index batch_rows, Index rows);

}  // namespace weft::compiler
