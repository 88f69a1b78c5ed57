#pragma once

#include <weft/graph/compile/plan.hpp>
#include <weft/graph/loop.hpp>
#include <weft/graph/run/strips.hpp>

namespace weft::compiler {

/// How the body of a loop runs. It does not depend on the number of steps.
struct BodyPlan {
  Plan plan;
  /// Whether a step is one list of calls on one thread. Otherwise it has stages, as a program does.
  bool is_flat = true;
  /// If rows never meet, each tile of them goes through all the steps by itself.
  Tiling tiling{};
  /// For each output of the body, whether a tile computes only its own rows of it.
  std::vector<bool> is_tiled{};
  /// Of one step.
  double cost = 0;
  /// Whether a cache has counted its memory.
  bool is_paid_for = false;
};

/// The plan of a loop's body, which is made unless `shared` has it.
std::shared_ptr<BodyPlan> plan_body(const Loop& loop, const CompileOptions& options,
                                    Shared& shared);

/// The memory that a plan works in on one thread, with that of bodies which have their own.
Index bytes_of_one_run(const Plan& plan);

/// How many parts of a loop can run side by side: its tiles, or its steps if it has no state.
Index parts_of_loop(const Course& course, const BodyPlan& body);

/// The kernel for `parts` of those, from `Operands::first_row` on.
Compiled loop_kernel(const Course& course, std::shared_ptr<const BodyPlan> body, Index parts);

}  // namespace weft::compiler
