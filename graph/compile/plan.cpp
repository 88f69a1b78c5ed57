#include <weft/graph/codegen/generator.hpp>
#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/schedule.hpp>

namespace weft::compiler {

Plan make_plan(const Computation& computation, Index rows, const CompileOptions& options,
               const Folded& known, codegen::Routines* routines) {
  Computation exact = specialize(computation, rows, options.training);
  if (options.stop_at_nan) exact = watch_for_nan(exact);
  Folder folder(rows, known);
  if (options.simplify) exact = simplify(std::move(exact), rows, folder);
  if (options.fuse) exact = fuse(exact, rows);

  Plan plan;
  plan.rows = rows;
  Schedule schedule = lower(exact, options.tile && !options.stop_at_nan, plan);
  plan.folded = folder.among(plan.residents);
  assign_stages(schedule);
  form_groups(schedule);
  form_regions(schedule, options.fuse && !options.stop_at_nan);
  place(schedule, plan);
  codegen::Routines none;
  emit(schedule, options.generate_code, routines != nullptr ? *routines : none, plan);
  return plan;
}

}  // namespace weft::compiler
