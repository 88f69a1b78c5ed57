#include <weft/graph/codegen/generator.hpp>
#include <weft/graph/codegen/rewrite.hpp>
#include <weft/graph/codegen/vectorize.hpp>
#include <weft/graph/codegen/x86.hpp>
#include <weft/graph/kernels/instruction_set.hpp>
#include <weft/graph/kernels/order.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/run/float_mode.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

namespace weft::codegen {
namespace {

using expression::Expression;

/// Offsets within a buffer must fit in the 32 bits that an instruction has for them.
constexpr Index most_bytes = Index{1} << 30;

/// A program remembers from this many routines to twice as many. That is enough for the ends of the
/// rows at all the sizes that a model meets, and takes a few megabytes.
constexpr std::size_t remembered_routines = 256;

/// A policy such as SELinux's will not change, so there is no use in generating code again.
std::atomic<bool> system_has_refused = false;

/// Whether a term is a short row that is stored a few elements at a time.
bool is_joined_row(const expression::Term& term) {
  const auto* join = term.as<expression::Join>();
  return join != nullptr && join->axis + 1 == term.type.shape.rank() &&
         term.type.shape[-1] <= most_narrow_columns;
}

/// The faster of the two ways to lay short rows over vectors.
Sweeps best_sweeps(const Expression& terms, Index vector_bytes, Pool& pool) {
  // Fewer rows than this fill no vector either way.
  constexpr Index many_rows = 8;
  // A load of what several stores have just written waits for about this many instructions.
  constexpr double stall = 48;
  Sweeps by_rows = form_sweeps(rewrite(terms, std::numeric_limits<Index>::max()), pool);
  double stalls = 0;
  for (expression::TermId id = 0; id < terms.size(); ++id) {
    const expression::Term& term = terms[id];
    if (is_joined_row(term) && term.size() < many_rows * term.type.shape[-1]) stalls += stall;
  }
  const auto has_short_rows = [](const Sweep& sweep) {
    const Index length = sweep.row_length();
    const bool goes_by_elements = sweep.lanes(64) == 1;
    return sweep.size >= many_rows && (goes_by_elements || (length <= most_narrow_columns &&
                                                            sweep.size >= many_rows * length));
  };
  if (stalls == 0 && std::ranges::none_of(by_rows.list, has_short_rows)) return by_rows;
  Sweeps by_columns = form_sweeps(rewrite(terms, stalls > 0 ? 1 : many_rows), pool);
  return by_columns.weight(vector_bytes) < by_rows.weight(vector_bytes) + stalls ? by_columns
                                                                                 : by_rows;
}

}  // namespace

struct Module {
  std::shared_ptr<std::byte> code;
  std::shared_ptr<std::byte> pool;
  Index bytes = 0;
};

const Routines::Place* Routines::find(const Expression& terms) {
  auto found = recent_.find(terms);
  if (found == recent_.end()) found = recent_.insert(older_.extract(terms)).position;
  return found != recent_.end() ? &found->second : nullptr;
}

void Routines::add(Places places) {
  if (recent_.size() >= remembered_routines) older_ = std::exchange(recent_, {});
  recent_.merge(places);
}

Generator::Generator(Routines& known) : known_(known) {
  const int vector_bytes = x86_vector_bytes();
  if (vector_bytes > 0 && !system_has_refused) assembler_ = x86_assembler(vector_bytes, pool_);
}

std::optional<expression::Compiled> Generator::compile(const Expression& terms) {
  const auto twin = new_.find(terms);
  const Routines::Place* place = twin != new_.end() ? &twin->second : known_.find(terms);
  if (place == nullptr) {
    for (expression::TermId id = 0; id < terms.size(); ++id) {
      if (terms[id].type.bytes() > most_bytes) return std::nullopt;
    }
    const KernelFloatMode mode;  // Constants are rounded here.
    const Target target = assembler_->target();
    const Sweeps sweeps = best_sweeps(terms, target.vector_bytes, pool_);
    if (sweeps.scratch_bytes + std::ssize(pool_.bytes()) > most_bytes) return std::nullopt;
    const std::vector<Instruction> routine = vectorize(sweeps, target, pool_);
    if (!module_) module_ = std::make_shared<Module>();
    place = &(new_[terms] = {module_, assembler_->add(routine, sweeps.scratch_bytes)});
  }
  used_.insert(place->module);
  const auto kernel = [module = place->module, start = place->routine.offset](Operands at) {
    reinterpret_cast<Entry>(module->code.get() + start)(at.pointers, at.scratch,
                                                        module->pool.get());
  };
  return expression::Compiled{kernel, place->routine.scratch_bytes};
}

bool Generator::finish() {
  if (!module_) return true;
  // A table's last vector may be read whole.
  module_->pool = allocate(std::ssize(pool_.bytes()) + alignment);
  std::ranges::copy(pool_.bytes(), module_->pool.get());

  // The pages are writable first and executable afterwards, never both.
  const std::span<const std::byte> code = assembler_->bytes();
  void* pages =
      mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return false;
  module_->code = {static_cast<std::byte*>(pages),
                   [size = code.size()](std::byte* start) { munmap(start, size); }};
  std::ranges::copy(code, module_->code.get());
  module_->bytes = std::ssize(code) + std::ssize(pool_.bytes());
  if (mprotect(pages, code.size(), PROT_READ | PROT_EXEC) != 0) {
    if (errno != ENOMEM) system_has_refused = true;
    return false;
  }
  known_.add(std::move(new_));
  return true;
}

Index Generator::bytes() const {
  Index bytes = 0;
  for (const std::shared_ptr<const Module>& module : used_) bytes += module->bytes;
  return bytes;
}

}  // namespace weft::codegen
