#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/schedule.hpp>

namespace weft::compiler {

Computation make_exact(const Computation& computation, const Sizes& sizes,
                       const CompileOptions& options, Folder& folder) {
  Computation exact = specialize(computation, sizes, options.training);
  if (options.stop_at_nan) exact = watch_for_nan(exact);
  if (options.simplify) exact = simplify(exact, sizes.rows(), folder);
  return options.fuse ? fuse(exact, sizes.rows()) : exact;
}

void finish_plan(Schedule& schedule, const CompileOptions& options, Shared& shared, Plan& plan) {
  schedule.sizes_vary = shared.sizes_vary();
  form_regions(schedule, options.fuse && !options.stop_at_nan);
  place(schedule, plan);
  emit(schedule, options.generate_code, shared.routines, plan);
}

Plan plan_exact(const Computation& exact, const Sizes& sizes, const CompileOptions& options,
                Shared& shared) {
  Plan plan;
  plan.sizes = sizes;
  Schedule schedule =
      lower(exact, options, cuts_rows(options) ? Cuts::if_worthwhile : Cuts::never, shared, plan);
  assign_stages(schedule);
  if (options.fuse && !schedule.serial) recompute_cheap_steps(schedule);
  form_groups(schedule);
  finish_plan(schedule, options, shared, plan);
  return plan;
}

Plan make_plan(const Computation& computation, const Sizes& sizes, const CompileOptions& options,
               Shared& shared) {
  Folder folder(sizes, shared.folded);
  Plan plan = plan_exact(make_exact(computation, sizes, options, folder), sizes, options, shared);
  ++shared.plans;
  shared.folded = plan.folded = folder.among(plan.residents);
  return plan;
}

Plan make_plan(const Computation& computation, const Sizes& sizes, const CompileOptions& options) {
  Shared nothing;
  return make_plan(computation, sizes, options, nothing);
}

}  // namespace weft::compiler
