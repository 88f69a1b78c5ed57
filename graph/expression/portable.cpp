// Computes an expression term by term, each with a loop that Highway has compiled. Terms that are
// not stored share scratch by their lifetimes. The caller keeps that in L1 by asking for a strip of
// rows at a time.

#include <weft/graph/compile/packing.hpp>
#include <weft/graph/expression/portable.hpp>
#include <weft/graph/memory.hpp>

#include <algorithm>
#include <cstring>
#include <deque>

namespace weft::expression {
namespace {

/// The result of a job, and then its arguments.
constexpr std::size_t max_operands = max_arguments + 1;

/// One of some nested loops, and how many elements each operand moves on a turn.
struct Loop {
  Index count = 1;
  std::array<Index, max_operands> steps{};
};

/// The fewest loops that visit a shape, innermost first and at least two.
std::vector<Loop> loops_over(const Shape& shape, const std::vector<Steps>& operands) {
  std::vector<Loop> loops;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    Loop loop{shape[axis]};
    bool continues = !loops.empty();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      loop.steps[i] = operands[i][axis];
      continues = continues && loop.steps[i] == loops.back().steps[i] * loops.back().count;
    }
    if (continues) {
      loops.back().count *= loop.count;
    } else {
      loops.push_back(loop);
    }
  }
  loops.resize(std::max<std::size_t>(loops.size(), 2));
  return loops;
}

/// `plane`, a kernel for the two inner loops, on each turn of the others.
Kernel over_planes(Kernel plane, const std::vector<Loop>& loops, const std::vector<DType>& dtypes) {
  for (std::size_t level = 2; level < loops.size(); ++level) {
    Loop loop = loops[level];
    for (std::size_t i = 0; i < dtypes.size(); ++i) loop.steps[i] *= element_bytes(dtypes[i]);
    plane = [inner = std::move(plane), loop, count = dtypes.size()](Operands at) {
      std::array<void*, max_operands> pointers{};
      for (Index turn = 0; turn < loop.count; ++turn) {
        for (std::size_t i = 0; i < count; ++i)
          pointers[i] = static_cast<std::byte*>(at.pointers[i]) + turn * loop.steps[i];
        inner({pointers.data(), 0});
      }
    };
  }
  return plane;
}

template <class To, class From>
Kernel convert_plane(const Loop& row, const Loop& rows) {
  return [row, rows](Operands at) {
    for (Index i = 0; i < rows.count; ++i) {
      To* to = at.output<To>() + i * rows.steps[0];
      const From* from = at.input<From>(0) + i * rows.steps[1];
      if (row.steps[0] == 1 && row.steps[1] == 1) {
        if constexpr (std::same_as<To, From>) {
          std::memcpy(to, from, row.count * sizeof(To));
        } else {
          for (Index j = 0; j < row.count; ++j) to[j] = static_cast<To>(from[j]);
        }
      } else if (row.steps[0] == 1 && row.steps[1] == 0) {
        std::fill_n(to, row.count, static_cast<To>(*from));
      } else {
        for (Index j = 0; j < row.count; ++j)
          to[j * row.steps[0]] = static_cast<To>(from[j * row.steps[1]]);
      }
    }
  };
}

/// Memory that holds a term: one of the kernel's operands, a table, or else scratch.
struct Buffer {
  std::optional<Index> slot{};
  std::optional<Tensor> table{};
  Index offset = 0;
};

/// Some elements of a buffer.
struct Elements {
  std::size_t buffer = 0;
  DType dtype = DType::f32;
  View view{};
};

/// Where a pointer comes from at each call.
struct Pointer {
  std::optional<Index> slot;
  std::byte* table;
  Index offset;
};

struct Job {
  Kernel kernel;
  std::vector<Elements> operands;
  std::vector<Pointer> pointers{};
};

class Interpretation {
 public:
  explicit Interpretation(const Expression& terms)
      : terms_(terms), live_(terms.live_terms()), buffer_of_(terms.size()) {
    for (TermId id = 0; id < terms.size(); ++id) {
      if (live_[id] && terms[id].as<View>() == nullptr) add(id);
    }
    for (const auto& [id, slot] : late_outputs_) {
      const Type& type = terms[id].type;
      convert({new_buffer({.slot = slot}), type.dtype, terms.view_of(id)}, id);
    }
  }

  Compiled finish() {
    const Index own_bytes = compiler::pack(leases_);
    for (Job& job : jobs_) {
      for (const auto& [index, dtype, view] : job.operands) {
        const Buffer& buffer = buffers_[index];
        job.pointers.push_back(
            {buffer.slot, buffer.table ? static_cast<std::byte*>(buffer.table->data()) : nullptr,
             buffer.offset + view.offset * element_bytes(dtype)});
      }
    }
    // The buffers own the tables.
    return {[jobs = std::move(jobs_), buffers = std::move(buffers_), own_bytes](Operands at) {
              std::array<void*, max_operands> pointers{};
              for (const Job& job : jobs) {
                void** next = pointers.data();
                for (const auto& [slot, table, offset] : job.pointers) {
                  std::byte* start = table != nullptr ? table : at.scratch;
                  *next++ = (slot ? static_cast<std::byte*>(at.pointers[*slot]) : start) + offset;
                }
                job.kernel({pointers.data(), 0, at.scratch + own_bytes});
              }
            },
            own_bytes + product_bytes_};
  }

 private:
  std::size_t new_buffer(Buffer buffer, Index scratch_bytes = 0) {
    Buffer& added = buffers_.emplace_back(std::move(buffer));
    leases_.push_back({scratch_bytes, jobs_.size(), jobs_.size(), &added.offset});
    if (scratch_bytes == 0) leases_.back().offset = &unused_;
    return buffers_.size() - 1;
  }

  void add_job(Kernel kernel, std::vector<Elements> operands) {
    for (const Elements& operand : operands) leases_[operand.buffer].last = jobs_.size();
    jobs_.push_back({std::move(kernel), std::move(operands)});
  }

  [[nodiscard]] Elements elements_of(TermId x) const {
    return {buffer_of_[terms_.source_of(x)], terms_[x].type.dtype, terms_.view_of(x)};
  }

  /// Whether term `id` can be written over an input, which no later term may then need.
  [[nodiscard]] bool may_overwrite(TermId id, std::size_t number) const {
    const bool is_elementwise = terms_[id].as<Call>() != nullptr;
    for (TermId reader = id; reader < terms_.size(); ++reader) {
      if (!live_[reader] || terms_[reader].as<View>() != nullptr) continue;
      for (const TermId argument : terms_[reader].arguments) {
        const auto* input = terms_[terms_.source_of(argument)].as<Input>();
        if (input == nullptr || input->number != number) continue;
        if (reader > id || !is_elementwise || !terms_.is_whole(argument)) return false;
      }
    }
    return true;
  }

  std::size_t buffer_for(TermId id) {
    const Term& term = terms_[id];
    if (const auto* input = term.as<Input>()) return new_buffer({slot_of_input(input->number)});
    if (term.arguments.empty()) return new_buffer({.table = table_of(term)});
    const std::vector<Output>& outputs = terms_.outputs();
    if (const auto output = std::ranges::find(outputs, id, &Output::term);
        output != outputs.end()) {
      const Index slot = slot_of_output(output - outputs.begin());
      if (!output->overwrites || may_overwrite(id, *output->overwrites)) return new_buffer({slot});
      late_outputs_.emplace_back(id, slot);
    }
    return new_buffer({}, term.type.bytes());
  }

  void add(TermId id) {
    const Term& term = terms_[id];
    buffer_of_[id] = buffer_for(id);
    const Elements result = elements_of(id);
    if (const auto* call = term.as<Call>()) map(*call->function, result, term);
    if (const auto* how = term.as<Fold>()) fold(*how, result, term.arguments[0]);
    if (const auto* how = term.as<Product>()) multiply(*how, result, term);
    if (term.as<Convert>() != nullptr) convert(result, term.arguments[0]);
    if (const auto* join = term.as<Join>()) {
      Elements rest = result;
      for (const TermId part : term.arguments) {
        convert(rest, part);
        rest.view.offset += terms_[part].type.shape[join->axis] * rest.view.steps[join->axis];
      }
    }
  }

  void map(const Function& function, const Elements& result, const Term& term) {
    std::vector<Elements> operands{result};
    std::vector<Steps> steps{result.view.steps};
    for (const TermId argument : term.arguments)
      steps.push_back(operands.emplace_back(elements_of(argument)).view.steps);
    const std::vector<Loop> loops = loops_over(term.type.shape, steps);
    MapLayout layout{loops[1].count, loops[0].count};
    std::copy_n(loops[1].steps.begin() + 1, max_arguments, layout.row_steps.begin());
    std::copy_n(loops[0].steps.begin() + 1, max_arguments, layout.column_steps.begin());
    const auto plane = [loop = function.loop(result.dtype), layout](Operands at) {
      loop(layout, at.pointers);
    };
    add_job(over_planes(plane, loops, std::vector(steps.size(), result.dtype)),
            std::move(operands));
  }

  void convert(const Elements& result, TermId x) {
    const Elements source = elements_of(x);
    const std::vector<Loop> loops =
        loops_over(terms_[x].type.shape, {result.view.steps, source.view.steps});
    Kernel plane = dispatch(result.dtype, [&]<class To>(To) {
      return dispatch(source.dtype, [&]<class From>(From) {
        return convert_plane<To, From>(loops[0], loops[1]);
      });
    });
    add_job(over_planes(std::move(plane), loops, {result.dtype, source.dtype}), {result, source});
  }

  /// The elements of `x`, one after the other.
  Elements dense(TermId x) {
    const Type& type = terms_[x].type;
    const View in_order{0, dense_steps(type.shape)};
    if (terms_.view_of(x).steps == in_order.steps) return elements_of(x);
    const Elements copy{new_buffer({}, type.bytes()), type.dtype, in_order};
    convert(copy, x);
    return copy;
  }

  void fold(const Fold& how, const Elements& result, TermId x) {
    const Shape& shape = terms_[x].type.shape;
    const ReduceLayout layout{shape[0], shape[1], shape[2], shape[2], how.interleaved};
    add_job([layout, loop = reduce_function(layout, how.reduction, result.dtype)](
                Operands at) { loop(layout, at.input<void>(0), at.output<void>()); },
            {result, dense(x)});
  }

  void multiply(const Product& how, const Elements& result, const Term& term) {
    const ProductLoop loop = product_loop(how.layout, how.summand, result.dtype);
    product_bytes_ = std::max(product_bytes_, loop.scratch_bytes);
    add_job(
        [layout = how.layout, loop](Operands at) {
          loop.function(layout, {at.input<void>(0), at.input<void>(1), at.output<void>(),
                                 at.output<void>(), at.scratch});
        },
        {result, dense(term.arguments[0]), dense(term.arguments[1])});
  }

  const Expression& terms_;
  std::vector<bool> live_;
  std::vector<std::size_t> buffer_of_;
  std::deque<Buffer> buffers_;
  /// One for each buffer. Only those of scratch have any bytes.
  std::vector<compiler::Lease> leases_;
  Index unused_ = 0;
  std::vector<Job> jobs_;
  /// Outputs that wait in scratch until the input that they overwrite has been read.
  std::vector<std::pair<TermId, Index>> late_outputs_;
  Index product_bytes_ = 0;
};

}  // namespace

Compiled compile_portably(const Expression& terms) { return Interpretation(terms).finish(); }

Tensor table_of(const Term& term) {
  if (const auto* number = term.as<Number>())
    return Tensor::full({}, number->value, term.type.dtype);
  Tensor table = Tensor::uninitialized(term.type);
  dispatch(term.type.dtype, [&]<class T>(T) {
    for (Index i = 0; i < table.size(); ++i) table.elements<T>()[i] = static_cast<T>(i);
  });
  return table;
}

}  // namespace weft::expression
