#include <weft/graph/compile/region_kernel.hpp>
#include <weft/graph/kernels/order.hpp>

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace weft::compiler {
namespace {

using expression::Expression;
using expression::TermId;

/// A strip of the widest term, such that those that are alive at once fit in L1. Generated code
/// stores fewer of them.
constexpr Index portable_strip_bytes = 4096;
constexpr Index generated_strip_bytes = 8192;

/// When sizes vary, the rows after the last full strip go this many at a time. That leaves few
/// different ends to generate code for.
constexpr Index common_strip_rows = 16;

Type type_in_tile(const Read& read, Index rows) {
  return read.cut ? Type{read.type.shape.with(0, rows), read.type.dtype} : read.type;
}

}  // namespace

RegionKernels::RegionKernels(const Schedule& schedule, const Unit& region, Index batch_rows)
    : steps_(schedule.steps),
      region_(region),
      batch_rows_(batch_rows),
      sizes_vary_(schedule.sizes_vary) {
  for (const std::size_t index : region.steps) {
    const Step& step = steps_[index];
    if (step.home) outputs_.push_back(index);
    for (const Read& read : step.reads) {
      const Step& source = steps_[read.source];
      const bool is_own = source.role != Step::Role::leaf && source.group == step.group &&
                          source.position == step.position;
      if (!is_own && !is_number(source) && numbers_.emplace(key_of(read), inputs_.size()).second)
        inputs_.push_back(read);
    }
  }
}

bool RegionKernels::is_number(const Step& step) const {
  const Node& node = step.node.node();
  return node.kind == Node::Kind::constant && step.type.shape.size() == 1 &&
         !(sizes_vary_ && node.follows_sizes);
}

Expression RegionKernels::expression_for(Index rows) const {
  Expression terms;
  std::unordered_map<std::size_t, TermId> results;
  std::vector<TermId> arguments;
  const auto term_for = [&](const Read& read) {
    const Step& source = steps_[read.source];
    if (is_number(source)) return terms.number(source.node.node().data.item(), read.type);
    if (const auto own = results.find(read.source); own != results.end()) return own->second;
    const std::size_t number = numbers_.at(key_of(read));
    return terms.input(number, type_in_tile(inputs_[number], rows));
  };
  for (const std::size_t index : region_.steps) {
    const Step& step = steps_[index];
    arguments.clear();
    for (const Read& read : step.reads)
      arguments.push_back(terms.reshape(term_for(read), type_in_tile(read, rows).shape));
    results[index] =
        step.expressible->express(terms, arguments, signature_of(step, batch_rows_, rows));
  }
  for (const std::size_t index : outputs_) {
    const Step& step = steps_[index];
    const bool is_in_place = step.updates && step.home->block == steps_[*step.updates].home->block;
    const auto old = is_in_place ? numbers_.find({*step.updates, step.rows > 0}) : numbers_.end();
    terms.store(results.at(index),
                old != numbers_.end() ? std::optional(old->second) : std::nullopt);
  }
  return terms;
}

bool RegionKernels::rows_vary() const {
  const auto varies = [&](std::size_t i) {
    return steps_[i].rows > 0 && follows_sizes(steps_[i].node);
  };
  const auto sums = [&](std::size_t i) { return steps_[i].role == Step::Role::partial_sum; };
  return sizes_vary_ && std::ranges::any_of(region_.steps, varies) &&
         std::ranges::none_of(region_.steps, sums);
}

Index RegionKernels::strip_rows(Index tile_rows, bool is_generated) const {
  const Step& first = steps_[region_.steps[0]];
  if (first.rows == 0) return tile_rows;
  Index row_bytes = 1;
  bool is_one_loop = is_generated;
  for (const std::size_t index : region_.steps) {
    const Step& step = steps_[index];
    if (step.role == Step::Role::partial_sum) return step.blocks.block_rows;
    is_one_loop = is_one_loop && step.traits.elementwise && step.type.shape == first.type.shape &&
                  (step.type.shape.rank() == 1 || step.type.shape[-1] > most_narrow_columns);
    row_bytes = std::max(row_bytes, step.type.row_bytes());
    for (const Read& read : step.reads)
      row_bytes = std::max(row_bytes, read.cut ? read.type.row_bytes() : 0);
  }
  const Index bytes = is_generated ? generated_strip_bytes : portable_strip_bytes;
  const auto rows =
      static_cast<Index>(std::bit_floor<std::size_t>(std::max<Index>(bytes / row_bytes, 1)));
  if (rows_vary()) return rows;
  return is_one_loop || tile_rows < 2 * rows ? tile_rows : rows;
}

Compiled RegionKernels::kernel(Index rows, codegen::Generator* generator) const {
  std::vector<StripOperand> operands;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Step& step = steps_[outputs_[i]];
    StripOperand& operand = operands.emplace_back(StripOperand{expression::slot_of_output(i)});
    if (step.role == Step::Role::partial_sum) {
      operand.sum = {step.type, step.blocks};
    } else if (step.rows > 0) {
      operand.row_bytes = step.type.row_bytes();
    }
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    operands.push_back(
        {expression::slot_of_input(i), inputs_[i].cut ? inputs_[i].type.row_bytes() : 0});
  const auto for_rows = [&](Index count) {
    const Expression terms = expression_for(count);
    std::optional<Compiled> generated =
        generator != nullptr ? generator->compile(terms) : std::nullopt;
    return generated ? *std::move(generated) : compile_portably(terms);
  };
  const Index strip = strip_rows(rows, generator != nullptr);
  return in_strips(rows, strip, operands, [&](Index count) {
    return count < strip && rows_vary() ? in_strips(count, common_strip_rows, operands, for_rows)
                                        : for_rows(count);
  });
}

}  // namespace weft::compiler
