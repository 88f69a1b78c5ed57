// Decides which terms share a nest of loops. A term can take another's result from a register if
// both visit the same elements in the same order. Any other reader, such as one of a fold or of a
// broadcast, must wait for a later nest.
//
//     p = exp(x - max(x));  p / sum(p)   ->   max(x)  |  p = exp(x - max), sum(p)  |  p / sum

#include <weft/graph/codegen/nests.hpp>
#include <weft/graph/compile/partition.hpp>

#include <algorithm>
#include <map>
#include <numeric>

namespace weft::codegen {
namespace {

using namespace expression;

/// Adds the sizes at which a view stops being evenly spaced.
void add_bounds(const Shape& shape, const Steps& steps, std::set<Index>& bounds) {
  Index size = 1;
  Index next_step = 0;
  for (int axis = shape.rank() - 1; axis >= 0; size *= shape[axis--]) {
    if (shape[axis] == 1) continue;
    if (size > 1 && steps[axis] != next_step) bounds.insert(size);
    next_step = steps[axis] * shape[axis];
  }
  if (size > 1) bounds.insert(size);
}

/// The loops of a nest, or those that one piece of work asks for.
struct Loops {
  std::set<Index> bounds{};
  /// The length and type of the rows that are folded along, which nothing may cut.
  std::optional<std::pair<Index, DType>> folded{};

  /// Takes in the other's loops, unless they do not nest with these.
  bool absorb(const Loops& other) {
    std::set<Index> both = bounds;
    both.insert(other.bounds.begin(), other.bounds.end());
    const auto rows = folded ? folded : other.folded;
    const bool nests =
        std::ranges::adjacent_find(both, [](Index a, Index b) { return b % a != 0; }) == both.end();
    if (!nests || (other.folded && other.folded != rows) || (rows && *both.begin() != rows->first))
      return false;
    *this = {std::move(both), rows};
    return true;
  }
};

class Nesting {
 public:
  explicit Nesting(const Expression& terms) : terms_(terms), work_of_(terms.size()) {
    const std::vector<bool> live = terms.live_terms();
    for (TermId id = 0; id < terms.size(); ++id) {
      if (live[id] && !terms[id].arguments.empty() && terms[id].as<View>() == nullptr) add_work(id);
    }
    assign_levels();
  }

  std::vector<Nest> finish() {
    compiler::Partition connected(work_.size());
    for (std::size_t i = 0; i < work_.size(); ++i) {
      for_each_source(i, [&](std::size_t source, int gap) {
        if (gap == 0 && levels_[source] == levels_[i]) connected.unite(i, source);
      });
    }
    std::vector<std::size_t> order(work_.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return levels_[i]; });

    std::vector<Nest> nests;
    std::vector<Loops> loops;
    std::map<std::size_t, std::size_t> open;  // By the root of the connected work.
    for (const std::size_t i : order) {
      const Loops wanted = loops_for(work_[i]);
      const auto [entry, is_new] = open.try_emplace(connected.root(i));
      if (is_new || !loops[entry->second].absorb(wanted)) {
        entry->second = nests.size();
        nests.emplace_back();
        loops.push_back(wanted);
      }
      nests[entry->second].work.push_back(std::move(work_[i]));
    }
    for (std::size_t i = 0; i < nests.size(); ++i) nests[i].bounds = std::move(loops[i].bounds);
    return nests;
  }

 private:
  void add_work(TermId id) {
    const Term& term = terms_[id];
    View result = terms_.view_of(id);
    const auto add = [&](std::vector<TermId> arguments) {
      work_of_[id].push_back(work_.size());
      const Shape& shape = terms_[arguments[0]].type.shape;
      work_.push_back({id, std::move(arguments), shape, result});
    };
    if (const auto* join = term.as<Join>()) {
      for (const TermId part : term.arguments) {
        add({part});
        result.offset += terms_[part].type.shape[join->axis] * result.steps[join->axis];
      }
      return;
    }
    if (term.as<Fold>() != nullptr) {
      const Shape& shape = terms_[term.arguments[0]].type.shape;
      result.steps = dense_steps(shape.with(-2, 1));
    }
    add(term.arguments);
  }

  /// Such work goes element by element, so it keeps to itself.
  [[nodiscard]] bool is_strided(const Work& work) const {
    const auto reads_apart = [&](TermId x) { return terms_.is_strided(x); };
    return std::ranges::any_of(work.arguments, reads_apart) ||
           expression::is_strided(work.shape, work.result.steps);
  }

  [[nodiscard]] bool is_elementwise(const Work& work) const {
    const Term& term = terms_[work.term];
    return term.as<Call>() != nullptr || term.as<Convert>() != nullptr;
  }

  /// Calls `visit(work, gap)` for what work `i` reads. The gap is 0 if a register will do, else 1.
  template <class Visit>
  void for_each_source(std::size_t i, const Visit& visit) const {
    for (const TermId argument : work_[i].arguments) {
      for (const std::size_t source : work_of_[terms_.source_of(argument)]) {
        const bool follows = terms_.is_whole(argument) && is_elementwise(work_[source]) &&
                             !is_strided(work_[source]) && !is_strided(work_[i]);
        visit(source, follows ? 0 : 1);
      }
    }
  }

  /// First as early as possible. Then elementwise work waits for its first reader, so that it is
  /// not stored for that.
  void assign_levels() {
    levels_.resize(work_.size());
    for (std::size_t i = 0; i < work_.size(); ++i) {
      for_each_source(i, [&](std::size_t source, int gap) {
        levels_[i] = std::max(levels_[i], levels_[source] + gap);
      });
    }
    std::vector<std::optional<int>> latest(work_.size());
    for (std::size_t i = work_.size(); i-- > 0;) {
      if (latest[i] && is_elementwise(work_[i])) levels_[i] = *latest[i];
      for_each_source(i, [&](std::size_t source, int gap) {
        latest[source] = std::min(latest[source].value_or(levels_[i]), levels_[i] - gap);
      });
    }
  }

  [[nodiscard]] Loops loops_for(const Work& work) const {
    Loops loops;
    add_bounds(work.shape, work.result.steps, loops.bounds);
    for (const TermId argument : work.arguments)
      add_bounds(work.shape, terms_.view_of(argument).steps, loops.bounds);
    const Term& term = terms_[work.term];
    if (folds_along_rows(terms_, term)) loops.folded = {work.shape[-2], term.type.dtype};
    return loops;
  }

  const Expression& terms_;
  std::vector<Work> work_;
  std::vector<std::vector<std::size_t>> work_of_;
  std::vector<int> levels_;
};

}  // namespace

std::vector<Nest> form_nests(const Expression& terms) { return Nesting(terms).finish(); }

bool folds_along_rows(const Expression& terms, const Term& term) {
  return term.as<Fold>() != nullptr && terms[term.arguments[0]].type.shape[-1] == 1;
}

}  // namespace weft::codegen
