// Gives memory to the terms that leave their nest, and so turns nests into sweeps that know every
// address. An output is written straight over its input wherever no later nest reads the old one.

#include <weft/graph/codegen/folds.hpp>
#include <weft/graph/codegen/nests.hpp>
#include <weft/graph/codegen/sweeps.hpp>
#include <weft/graph/compile/packing.hpp>
#include <weft/graph/expression/portable.hpp>
#include <weft/graph/memory.hpp>

#include <algorithm>

namespace weft::codegen {
namespace {

using namespace expression;

/// In the nanoseconds of Function::cost.
constexpr double cost_of_an_instruction = 0.012;

class Placement {
 public:
  Placement(const Expression& terms, Pool& pool)
      : terms_(terms), pool_(pool), nests_(form_nests(terms)), uses_(terms.size()) {
    note_uses();
    put_updates_last();
    note_uses();
    for (const Nest& nest : nests_) add_sweep(nest);
    for (const auto& [term, slot] : late_outputs_) {
      const Place to = whole(add_buffer({Buffer::Kind::operand, slot}), term);
      add_copy(whole(buffer_of(term), term), to, terms_[term].size());
    }
    for (auto& [buffer, lease] : leases_) lease.offset = &sweeps_.buffers[buffer].place;
    std::vector<compiler::Lease> leases;
    for (const auto& [buffer, lease] : leases_) leases.push_back(lease);
    sweeps_.scratch_bytes = compiler::pack(std::move(leases));
  }

  Sweeps finish() { return std::move(sweeps_); }

 private:
  /// Nests are counted as they run.
  struct Uses {
    std::optional<std::size_t> first_writer{};
    std::size_t last_reader = 0;
    /// Whether some reader cannot take it from a register.
    bool is_read_from_memory = false;
    /// Whether the last reader reads it other than whole and in order.
    bool is_last_read_in_part = false;
    std::optional<std::size_t> buffer{};
    /// Its action in the sweep that is being made.
    std::size_t action = 0;
  };

  void note_uses() {
    std::ranges::fill(uses_, Uses{});
    for (std::size_t i = 0; i < nests_.size(); ++i) {
      for (const Work& work : nests_[i].work) {
        if (!uses_[work.term].first_writer) uses_[work.term].first_writer = i;
        for (const TermId argument : work.arguments) {
          Uses& read = uses_[terms_.source_of(argument)];
          if (std::exchange(read.last_reader, i) != i) read.is_last_read_in_part = false;
          read.is_last_read_in_part = read.is_last_read_in_part || !terms_.is_whole(argument);
          read.is_read_from_memory = read.is_read_from_memory || read.first_writer != i;
        }
      }
    }
  }

  [[nodiscard]] const Output* output_of(TermId term) const {
    const auto found = std::ranges::find(terms_.outputs(), term, &Output::term);
    return found == terms_.outputs().end() ? nullptr : &*found;
  }

  /// A nest that overwrites an input, and that no other waits for, goes after those that read it.
  void put_updates_last() {
    std::ranges::stable_partition(nests_, [&](const Nest& nest) {
      bool overwrites = false;
      for (const Work& work : nest.work) {
        if (uses_[work.term].is_read_from_memory) return true;
        const Output* output = output_of(work.term);
        overwrites = overwrites || (output != nullptr && output->overwrites);
      }
      return !overwrites;
    });
  }

  [[nodiscard]] bool may_overwrite(TermId term, std::size_t number) const {
    const std::size_t writer = uses_[term].first_writer.value();
    for (TermId id = 0; id < terms_.size(); ++id) {
      const auto* input = terms_[id].as<Input>();
      if (input == nullptr || input->number != number || uses_[id].last_reader < writer) continue;
      // Within a nest, each vector is loaded before any is stored.
      if (uses_[id].last_reader > writer || uses_[id].is_last_read_in_part ||
          terms_[term].as<Join>() != nullptr || terms_[id].type.dtype != terms_[term].type.dtype)
        return false;
    }
    return true;
  }

  std::size_t add_buffer(const Buffer& buffer) {
    sweeps_.buffers.push_back(buffer);
    return sweeps_.buffers.size() - 1;
  }

  /// It is padded by a vector.
  std::size_t add_scratch(Index bytes) {
    const std::size_t now = sweeps_.list.size();
    return leases_.emplace(add_buffer({}), compiler::Lease{bytes + alignment, now, now})
        .first->first;
  }

  std::size_t new_buffer_for(TermId id) {
    const Term& term = terms_[id];
    if (const auto* input = term.as<Input>())
      return add_buffer({Buffer::Kind::operand, slot_of_input(input->number)});
    if (term.as<Positions>() != nullptr) {
      const Tensor table = table_of(term);
      const auto* bytes = static_cast<const std::byte*>(table.data());
      return add_buffer({Buffer::Kind::pool, pool_.offset_of({bytes, bytes + term.type.bytes()})});
    }
    if (const Output* output = output_of(id)) {
      const Index slot = slot_of_output(output - terms_.outputs().data());
      if (!output->overwrites || may_overwrite(id, *output->overwrites))
        return add_buffer({Buffer::Kind::operand, slot});
      late_outputs_.emplace_back(id, slot);
    }
    return add_scratch(term.type.bytes());
  }

  /// Scratch then lasts until the sweep that is being made.
  std::size_t buffer_of(TermId id) {
    std::optional<std::size_t>& buffer = uses_[id].buffer;
    if (!buffer) buffer = new_buffer_for(id);
    if (const auto lease = leases_.find(*buffer); lease != leases_.end())
      lease->second.last = sweeps_.list.size();
    return *buffer;
  }

  [[nodiscard]] Place whole(std::size_t buffer, TermId id) const {
    return {buffer, terms_[id].type.dtype, 0, {{terms_[id].size(), 1}}};
  }

  Place place_of(TermId id, const Shape& shape, const View& view) {
    Place place{buffer_of(id), terms_[id].type.dtype, view.offset};
    std::vector<Place::Stride>& strides = place.strides;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (shape[axis] == 1) continue;
      if (!strides.empty() && view.steps[axis] == strides.back().step * strides.back().count) {
        strides.back().count *= shape[axis];
      } else {
        strides.push_back({shape[axis], view.steps[axis]});
      }
    }
    return place;
  }

  void add_copy(Source from, const Place& to, Index size) {
    const bool is_scratch = leases_.contains(to.buffer);
    sweeps_.list.push_back({size,
                            size > 1 ? std::set{size} : std::set<Index>(),
                            {{Convert{}, to.dtype, {std::move(from)}, to, {}, is_scratch}}});
  }

  void start_totals(const Work& work) {
    const Term& term = terms_[work.term];
    const bool is_product = work.arguments.size() == 2;
    add_copy(Number{is_product ? -0.0 : neutral(term.as<Fold>()->reduction)},
             whole(buffer_of(work.term), work.term), term.size());
  }

  Action action_for(const Work& work, std::size_t nest) {
    const Term& term = terms_[work.term];
    const bool is_join = term.as<Join>() != nullptr;
    Action action{is_join ? Convert{} : term.operation, term.type.dtype};
    for (const TermId argument : work.arguments) {
      const TermId source = terms_.source_of(argument);
      if (const auto* number = terms_[source].as<Number>()) {
        action.sources.emplace_back(*number);
      } else if (uses_[source].first_writer == nest) {
        action.sources.emplace_back(uses_[source].action);
      } else {
        action.sources.emplace_back(place_of(source, work.shape, terms_.view_of(argument)));
      }
    }
    if (!uses_[work.term].is_read_from_memory && output_of(work.term) == nullptr) return action;

    if (folds_along_rows(terms_, term)) {
      action.result = whole(buffer_of(work.term), work.term);
      action.partials = add_scratch(term.size() * alignment);
    } else {
      action.result = place_of(work.term, work.shape, work.result);
    }
    // Rows are stored in order. Totals are stored again and again, so only their last row may
    // spill.
    const bool is_total = term.as<Fold>() != nullptr && !action.partials;
    action.may_spill = leases_.contains(action.result->buffer) && !is_join &&
                       (!is_total || term.size() == *nests_[nest].bounds.begin());
    return action;
  }

  void add_sweep(const Nest& nest) {
    for (const Work& work : nest.work) {
      const Term& term = terms_[work.term];
      if (term.as<Fold>() != nullptr && !folds_along_rows(terms_, term)) start_totals(work);
    }
    Sweep sweep{nest.work[0].shape.size(), nest.bounds};
    for (const Work& work : nest.work) {
      sweep.actions.push_back(action_for(work, &nest - nests_.data()));
      uses_[work.term].action = sweep.actions.size() - 1;
    }
    sweeps_.list.push_back(std::move(sweep));
  }

  const Expression& terms_;
  Pool& pool_;
  std::vector<Nest> nests_;
  std::vector<Uses> uses_;
  /// By buffer.
  std::map<std::size_t, compiler::Lease> leases_;
  /// Outputs that wait in scratch until the input that they overwrite has been read.
  std::vector<std::pair<TermId, Index>> late_outputs_;
  Sweeps sweeps_;
};

}  // namespace

Index Place::distance(Index position) const {
  Index elements = 0;
  for (const auto& [count, step] : strides) {
    elements += position % count * step;
    position /= count;
  }
  return elements;
}

Index Sweep::lanes(Index vector_bytes) const {
  Index lanes =
      std::min(vector_bytes / 4, static_cast<Index>(std::bit_ceil<std::size_t>(row_length())));
  const auto fit = [&](DType dtype, Index step) {
    lanes = std::min(lanes, step > 1 ? 1 : vector_bytes / element_bytes(dtype));
  };
  for (const Action& action : actions) {
    fit(action.dtype, action.result ? action.result->step() : 0);
    for (const Source& source : action.sources) {
      if (const auto* place = std::get_if<Place>(&source)) fit(place->dtype, place->step());
    }
  }
  return lanes;
}

double Sweep::weight() const {
  double instructions = 0;
  for (const Action& action : actions) {
    const auto* call = std::get_if<Call>(&action.operation);
    instructions +=
        call != nullptr ? std::max(call->function->cost / cost_of_an_instruction, 1.0) : 1;
    if (action.result) ++instructions;
  }
  return instructions;
}

bool Sweep::waits_for_the_divider() const {
  double cost = 0;
  for (const Action& action : actions) {
    const auto* call = std::get_if<Call>(&action.operation);
    if (call != nullptr && call->function->is_for_the_divider) cost += call->function->cost;
  }
  return cost / cost_of_an_instruction > weight() / 2;
}

double Sweeps::weight(Index vector_bytes) const {
  // What it takes to bring the lanes of a row together, when rows are merged.
  constexpr double end_of_a_row = 6;
  double instructions = 0;
  for (const Sweep& sweep : list) {
    const Index rows = sweep.size / sweep.row_length();
    const Index vectors = rows * divide_up(sweep.row_length(), sweep.lanes(vector_bytes));
    const auto folds = std::ranges::count_if(
        sweep.actions, [](const Action& one) { return one.partials.has_value(); });
    instructions += static_cast<double>(vectors) * sweep.weight() +
                    static_cast<double>(rows * folds) * end_of_a_row;
  }
  return instructions;
}

Sweeps form_sweeps(const Expression& terms, Pool& pool) { return Placement(terms, pool).finish(); }

}  // namespace weft::codegen
