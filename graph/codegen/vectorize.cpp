// Writes out each sweep as loops over vectors. All sizes are known, so the end of a row is plain
// code, and a short loop is unrolled. Values then pass from one unrolled sweep to the next in
// registers, which makes a step on one row a single straight routine.

#include <weft/graph/codegen/folds.hpp>
#include <weft/graph/codegen/vectorize.hpp>
#include <weft/graph/kernels/order.hpp>
#include <weft/graph/memory.hpp>

#include <algorithm>

namespace weft::codegen {
namespace {

using expression::Call;
using expression::Fold;

/// The most instructions that a row, and a whole nest, are unrolled into.
constexpr double longest_unrolled_row = 64;
constexpr double longest_unrolled_nest = 256;
/// A turn of a loop takes several vectors if that keeps it under this many instructions.
constexpr double longest_light_turn = 24;
/// From this many instructions on, a body is more than the processor can overlap with the next.
constexpr double heavy_body = 18;
/// Up to this many, three such bodies side by side gain 10% to 20% over two, given 32 registers.
constexpr double heaviest_in_threes = 100;
/// The sweep of a product is unrolled, since only then do its totals stay in registers, unless it
/// takes more instructions than this for each vector.
constexpr double heaviest_unrolled_product = 6;

/// A position in a sweep, and how far it moves on a turn of each open loop.
struct Position {
  Index first = 0;
  std::vector<Index> strides{};

  [[nodiscard]] Position operator+(Index count) const { return {first + count, strides}; }
};

Address address_of(const Place& place, const Position& at) {
  const Index bytes = element_bytes(place.dtype);
  Address address{place.buffer, (place.offset + place.distance(at.first)) * bytes};
  for (const Index stride : at.strides) address.steps.push_back(place.distance(stride) * bytes);
  return address;
}

Reduction reduction_of(const Action& fold) { return std::get<Fold>(fold.operation).reduction; }

class Vectorizer {
 public:
  Vectorizer(const Sweep& sweep, const Target& target, Code& code)
      : sweep_(sweep),
        target_(target),
        code_(code),
        lanes_(sweep.lanes(target.vector_bytes)),
        weight_(sweep.weight()) {
    for (const Action& action : sweep.actions) {
      if (action.partials) {
        folds_.push_back(&action);
      } else if (std::holds_alternative<Fold>(action.operation) && action.sources.size() == 2) {
        is_unrolled_ = weight_ <= heaviest_unrolled_product;
      }
    }
  }

  void run() {
    code_.start_afresh(lanes_, sweep_.waits_for_the_divider());
    const Index length = sweep_.row_length();
    const bool is_light_matrix =
        sweep_.bounds.size() == 2 && weight_of(lanes_, length) <= longest_unrolled_nest;
    if (folds_.empty() || has_long_rows()) {
      visit(sweep_.size, {});
    } else if (is_light_matrix) {
      merge_rows(length, [&](const Position& row) { return visit_run(row, length); });
    } else {
      visit(sweep_.size, {});
      merge_rows(length, [&](const Position& row) {
        std::vector<Id> stored;
        for (const Action* fold : folds_)
          stored.push_back(code_.load(partials_at(*fold, row), fold->dtype, lanes_));
        return stored;
      });
    }
  }

 private:
  /// For each fold along the row, some vectors of partial results; `none` before the first term.
  using Partials = std::vector<std::vector<Id>>;

  [[nodiscard]] Index ways() const { return ways_of(folds_[0]->dtype); }
  [[nodiscard]] Index block() const { return longest_chain * ways(); }
  [[nodiscard]] bool has_long_rows() const {
    return !folds_.empty() && sweep_.row_length() > block();
  }
  /// What counts against the limits on unrolling.
  [[nodiscard]] double weight_of(Index rows, Index length) const {
    return is_unrolled_ ? 0 : weight_ * static_cast<double>(rows * divide_up(length, lanes_));
  }

  void repeat(Index turns, Index stride, bool unrolled, Position at,
              const std::function<void(const Position&)>& body) {
    if (unrolled || turns < 2) {
      for (Index turn = 0; turn < turns; ++turn) body(at + turn * stride);
    } else {
      at.strides.push_back(stride);
      code_.loop(turns, [&] { body(at); });
    }
  }

  /// Visits `size` positions, which are one of the sweep's bounds.
  void visit(Index size, const Position& at) {
    const Index length = sweep_.row_length();
    if (size == length) return has_long_rows() ? visit_long_row(at) : visit_row(at);
    const Index inner = *std::prev(sweep_.bounds.find(size));
    repeat(size / inner, inner, weight_of(size / length, length) <= longest_unrolled_nest, at,
           [&](const Position& start) { visit(inner, start); });
  }

  /// `place` has an element or a vector for each row.
  [[nodiscard]] Address address_for_row(Place place, Index step, const Position& row) const {
    place.strides = {{sweep_.row_length(), 0}, {sweep_.size, step}};
    return address_of(place, row);
  }

  [[nodiscard]] Address partials_at(const Action& fold, const Position& row) const {
    return address_for_row({*fold.partials, fold.dtype}, lanes_, row);
  }

  void visit_row(const Position& at) {
    const std::vector<Id> results = visit_run(at, sweep_.row_length());
    for (std::size_t i = 0; i < folds_.size(); ++i)
      code_.store(results[i], partials_at(*folds_[i], at), lanes_, false);
  }

  /// Each block is folded by itself, and their results in double.
  void visit_long_row(const Position& at) {
    const Index length = sweep_.row_length();
    std::vector<Id> totals;
    code_.in_one_lane([&] {
      for (const Action* fold : folds_)
        totals.push_back(code_.variable(code_.constant(neutral(reduction_of(*fold)), DType::f64)));
    });
    const auto add_block = [&](const Position& start, Index count) {
      const std::vector<Id> results = visit_run(start, count);
      for (std::size_t i = 0; i < folds_.size(); ++i) {
        const Reduction reduction = reduction_of(*folds_[i]);
        const Id result = merged(reduction, {results[i]});
        code_.in_one_lane([&] {
          code_.assign(totals[i],
                       combine(code_, reduction, totals[i], code_.convert(result, DType::f64)));
        });
      }
    };
    repeat(length / block(), block(), false, at,
           [&](const Position& start) { add_block(start, block()); });
    if (const Index rest = length % block(); rest > 0) add_block(at + (length - rest), rest);
    code_.in_one_lane([&] {
      for (std::size_t i = 0; i < folds_.size(); ++i) {
        const Place& result = *folds_[i]->result;
        code_.store(code_.convert(totals[i], result.dtype), address_for_row(result, 1, at), 1,
                    false);
      }
    });
  }

  /// Visits some of a row. It gives one vector of partial results for each fold along the row.
  std::vector<Id> visit_run(const Position& at, Index count) {
    // An extreme is the same in any order, so it can have more chains.
    Index vectors = folds_.empty() ? 1 : ways() / lanes_;
    if (folds_.size() == 1 && reduction_of(*folds_[0]) != Reduction::sum && weight_ < heavy_body)
      vectors = std::max<Index>(vectors, 4);
    const Index stride = round_up(vectors_a_turn(count), vectors) * lanes_;
    const Index turns = weight_of(1, count) > longest_unrolled_row ? count / stride : 0;
    Partials partials(folds_.size(), std::vector(vectors, none));
    Index done = 0;
    if (turns > 1) {
      loop_over(at, turns, stride, partials);
      done = turns * stride;
    }
    for (; done < count; done += lanes_)
      visit_vector(at + done, std::min(lanes_, count - done), partials, done / lanes_ % vectors);

    std::vector<Id> results;
    for (std::size_t i = 0; i < folds_.size(); ++i) {
      std::vector<Id>& ways = partials[i];
      for (Index half = vectors / 2; half > 0; half /= 2) {
        for (Index j = 0; j < half && ways[j + half] != none; ++j)
          ways[j] = combine(code_, reduction_of(*folds_[i]), ways[j], ways[j + half]);
      }
      results.push_back(ways[0]);
    }
    return results;
  }

  /// A light body is repeated to spread the cost of the loop, and a heavy one to have others to
  /// mix its instructions with.
  [[nodiscard]] Index vectors_a_turn(Index count) const {
    const bool takes_three =
        weight_ <= heaviest_in_threes && target_.vector_bytes == 64 && count >= 12 * lanes_;
    if (weight_ >= heavy_body) return takes_three ? 3 : 2;
    return std::clamp<Index>(static_cast<Index>(longest_light_turn / std::max(weight_, 1.0)), 1, 4);
  }

  void loop_over(const Position& at, Index turns, Index stride, Partials& partials) {
    for (std::size_t i = 0; i < folds_.size(); ++i) {
      for (Id& partial : partials[i]) partial = code_.variable(neutral_for(*folds_[i]));
    }
    repeat(turns, stride, false, at, [&](const Position& start) {
      Partials next = partials;
      const Index kept = folds_.empty() ? 1 : std::ssize(partials[0]);
      for (Index j = 0; j < stride / lanes_; ++j)
        visit_vector(start + j * lanes_, lanes_, next, j % kept);
      for (std::size_t i = 0; i < folds_.size(); ++i) {
        for (Index j = 0; j < kept; ++j) code_.assign(partials[i][j], next[i][j]);
      }
      if (weight_ >= heavy_body) code_.reorder_body(target_);
    });
  }

  Id neutral_for(const Action& fold) {
    return code_.constant(neutral(reduction_of(fold)), fold.dtype);
  }

  /// `total` with the next term of a fold.
  Id fold_in(const Action& fold, Id total, const std::vector<Id>& terms) {
    if (terms.size() == 1)
      return total == none ? terms[0] : combine(code_, reduction_of(fold), total, terms[0]);
    return total == none ? code_.apply(Primitive::multiply, {terms[0], terms[1]})
                         : code_.apply(Primitive::multiply_add, {terms[0], terms[1], total});
  }

  Id fetch(const Source& source, DType dtype, const Position& at, Index count) {
    if (const auto* earlier = std::get_if<std::size_t>(&source)) return values_[*earlier];
    if (const auto* number = std::get_if<expression::Number>(&source))
      return code_.constant(number->value, dtype);
    const auto& place = std::get<Place>(source);
    const Address address = address_of(place, at);
    return place.step() == 0 ? code_.splat(address, place.dtype)
                             : code_.load(address, place.dtype, count);
  }

  /// Does every action on `count` lanes. Folds along the row go into one `way` of their partials.
  void visit_vector(const Position& at, Index count, Partials& partials, Index way) {
    code_.use_lanes(count);
    values_.clear();
    std::size_t fold = 0;
    for (const Action& action : sweep_.actions) {
      std::vector<Id> arguments;
      for (const Source& source : action.sources)
        arguments.push_back(fetch(source, action.dtype, at, count));
      if (action.partials) {
        for (Id& term : arguments)
          term = code_.first_lanes(term, count, neutral(reduction_of(action)));
        partials[fold][way] = fold_in(action, partials[fold][way], arguments);
        values_.push_back(none);
        ++fold;
      } else {
        values_.push_back(compute(action, arguments, at, count));
      }
    }
    // Only now, as an output may overwrite an input.
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const Action& action = sweep_.actions[i];
      if (action.result && !action.partials)
        code_.store(values_[i], address_of(*action.result, at), count, action.may_spill);
    }
  }

  Id compute(const Action& action, const std::vector<Id>& arguments, const Position& at,
             Index count) {
    if (const auto* call = std::get_if<Call>(&action.operation))
      return call->function->record(code_, arguments);
    if (!std::holds_alternative<Fold>(action.operation))
      return code_.convert(arguments[0], action.dtype);
    return fold_in(action, code_.load(address_of(*action.result, at), action.dtype, count, true),
                   arguments);
  }

  /// Lane i of the result is the fold of the lanes of `rows[i]`. Each round halves the lanes that a
  /// row has, and puts another row in those that it gives up.
  Id merged(Reduction reduction, std::vector<Id> rows) {
    for (Index run = lanes_ / 2; run > 0; run /= 2) {
      Index upper = 0;
      for (Index lane = 0; lane < lanes_; ++lane) upper |= (lane & run) != 0 ? Index{1} << lane : 0;
      for (Index i = 0; i < std::min(run, std::ssize(rows)); ++i) {
        const bool is_pair = i + run < std::ssize(rows);
        const Id kept = is_pair ? code_.blend(upper, rows[i + run], rows[i]) : rows[i];
        const Id moved = is_pair ? code_.blend(upper, rows[i], rows[i + run]) : rows[i];
        rows[i] = combine(code_, reduction, kept, code_.swap(moved, run));
      }
      rows.resize(std::min(run, std::ssize(rows)));
    }
    return rows[0];
  }

  /// Stores the results of as many rows at a time as there are lanes. `partials_of` gives a vector
  /// of a row for each fold.
  void merge_rows(Index length,
                  const std::function<std::vector<Id>(const Position&)>& partials_of) {
    const auto merge = [&](const Position& first, Index count) {
      Partials rows(folds_.size());
      for (Index row = 0; row < count; ++row) {
        const std::vector<Id> vectors = partials_of(first + row * length);
        for (std::size_t i = 0; i < folds_.size(); ++i) rows[i].push_back(vectors[i]);
      }
      for (std::size_t i = 0; i < folds_.size(); ++i) {
        const Action& fold = *folds_[i];
        code_.store(merged(reduction_of(fold), std::move(rows[i])),
                    address_for_row(*fold.result, 1, first), count, fold.may_spill);
      }
    };
    const Index rows = sweep_.size / length;
    repeat(rows / lanes_, lanes_ * length, weight_of(rows, length) <= longest_unrolled_nest, {},
           [&](const Position& first) { merge(first, lanes_); });
    if (const Index rest = rows % lanes_; rest > 0) merge({(rows - rest) * length}, rest);
  }

  const Sweep& sweep_;
  const Target& target_;
  Code& code_;
  Index lanes_;
  double weight_;
  bool is_unrolled_ = false;
  /// Those along the rows.
  std::vector<const Action*> folds_;
  /// The current vector of each action so far.
  std::vector<Id> values_;
};

}  // namespace

std::vector<Instruction> vectorize(const Sweeps& sweeps, const Target& target, Pool& pool) {
  Code code(sweeps.buffers, pool);
  for (const Sweep& sweep : sweeps.list) Vectorizer(sweep, target, code).run();
  return code.finish();
}

}  // namespace weft::codegen
