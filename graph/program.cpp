#include <weft/graph/compile/passes.hpp>
#include <weft/graph/feeds.hpp>
#include <weft/graph/preconditions.hpp>
#include <weft/graph/program.hpp>
#include <weft/graph/run/calls.hpp>
#include <weft/graph/run/plan_cache.hpp>
#include <weft/graph/standing_updates.hpp>

namespace weft {
namespace {

Computation checked_copy(const Computation& given, const CompileOptions& options) {
  const Computation whole = with_standing_updates(given, options);
  check(whole);
  return compiler::restate(whole);
}

Computation executable_form(const Computation& computation, const CompileOptions& options) {
  Computation executable = options.repeatable ? computation : compiler::count_calls(computation);
  executable = compiler::expand_loops(executable, options.training);
  return computation.graph.ranks() ? compiler::distribute(executable) : executable;
}

}  // namespace

Runner::Runner(std::unique_ptr<detail::Workspace> workspace, std::shared_ptr<detail::Calls> calls,
               std::vector<Tensor> feeds)
    : workspace_(std::move(workspace)), calls_(std::move(calls)), feeds_(std::move(feeds)) {
  for (const Type& type : workspace_->plan().outputs)
    outputs_.push_back(Tensor::uninitialized(type));
  workspace_->attach(feeds_, outputs_);
}

Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

void Runner::run() { workspace_->run(calls_->begin()); }

Index Runner::bytes() const { return workspace_->bytes(); }

Program::Program(const Computation& computation, const CompileOptions& options)
    : computation_(checked_copy(computation, options)),
      plans_(std::make_shared<detail::PlanCache>(executable_form(computation_, options), options)),
      calls_(std::make_shared<detail::Calls>(executable())) {}

std::vector<Tensor> Program::operator()(const std::vector<Tensor>& feeds) const {
  Runner runner = bind(feeds);
  runner.run();
  plans_->give_back(std::move(runner.workspace_));
  return std::move(runner.outputs_);
}

Runner Program::bind(std::vector<Tensor> feeds) const {
  const Sizes sizes = check_feeds(computation_.inputs, feeds);
  return {plans_->borrow(sizes), calls_, std::move(feeds)};
}

const Computation& Program::computation() const { return computation_; }

const Computation& Program::executable() const { return plans_->computation; }

const CompileOptions& Program::options() const { return plans_->options; }

std::shared_ptr<const Ranks> Program::ranks() const { return computation_.graph.ranks(); }

std::shared_ptr<const Plan> Program::plan(const Sizes& sizes) const { return plans_->plan(sizes); }

Program compile(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                const Updates& updates, const CompileOptions& options) {
  return Program(make_computation(inputs, outputs, updates), options);
}

}  // namespace weft
