// Prepares an expression for vectors. A small product becomes a fold over broadcast views. A row of
// three numbers would leave most lanes idle, so such terms can be taken apart into their columns,
// whose vectors then run down the rows:
//
//     sum(x [n, 1] * w [3], 1)   ->   (x w[0] + x w[2]) + x w[1]

#include <weft/graph/codegen/folds.hpp>
#include <weft/graph/codegen/rewrite.hpp>
#include <weft/graph/kernels/order.hpp>
#include <weft/graph/memory.hpp>

#include <algorithm>

namespace weft::codegen {
namespace {

using namespace expression;

template <Reduction reduction>
constexpr Function combination{.record = [](Code& code, std::span<const Id> x) {
  return combine(code, reduction, x[0], x[1]);
}};

constexpr Function difference{.record = [](Code& code, std::span<const Id> x) {
  return code.apply(Primitive::subtract, {x[0], x[1]});
}};

const Function& combination_of(Reduction reduction) {
  if (reduction == Reduction::sum) return combination<Reduction::sum>;
  return reduction == Reduction::max ? combination<Reduction::max> : combination<Reduction::min>;
}

class Rewriting {
 public:
  Rewriting(const Expression& old, Index fewest_rows_apart)
      : old_(old), fewest_rows_apart_(fewest_rows_apart), images_(old.size()) {
    const std::vector<bool> live = old.live_terms();
    for (TermId id = 0; id < old.size(); ++id) {
      if (!live[id] || old[id].as<View>() != nullptr) continue;
      images_[id] = goes_apart(old[id]) ? columns_of(old[id]) : std::vector{image_of(old[id])};
    }
    for (const auto& [term, overwrites] : old.outputs()) new_.store(whole(term), overwrites);
  }

  Expression finish() { return std::move(new_); }

 private:
  [[nodiscard]] bool is_narrow(Index rows, Index columns) const {
    return columns > 1 && columns <= most_narrow_columns && rows >= fewest_rows_apart_;
  }

  [[nodiscard]] bool goes_apart(const Term& term) const {
    const Shape& shape = term.type.shape;
    const auto* join = term.as<Join>();
    const bool is_elementwise = term.as<Call>() != nullptr || term.as<Convert>() != nullptr;
    return shape.rank() > 0 && is_narrow(term.size() / shape[-1], shape[-1]) &&
           (is_elementwise || (join != nullptr && join->axis == shape.rank() - 1));
  }

  /// Some elements of an old term that is no view. They come from one column if they can.
  TermId elements(TermId source, const Shape& shape, View view) {
    const std::vector<TermId>& columns = images_[source];
    const Index count = std::ssize(columns);
    if (std::ranges::any_of(view.steps, [&](Index step) { return step % count != 0; }))
      return new_.view(new_.join(columns, old_[source].type.shape.rank() - 1), shape, view);
    for (Index& step : view.steps) step /= count;
    return new_.view(columns[view.offset % count], shape, {view.offset / count, view.steps});
  }

  TermId whole(TermId x) {
    return elements(old_.source_of(x), old_[x].type.shape, old_.view_of(x));
  }

  /// One index of an axis of an old term. The axis stays, with size 1.
  TermId part(TermId x, Axis axis, Index index) {
    const Shape& shape = old_[x].type.shape;
    View view = old_.view_of(x);
    view.offset += index * std::exchange(view.steps[shape.resolve(axis)], 0);
    return elements(old_.source_of(x), shape.with(axis, 1), view);
  }

  /// A copy is dropped, as whatever needs it asks for another.
  TermId elementwise(const Term& term, std::vector<TermId> arguments) {
    const auto* call = term.as<Call>();
    return call != nullptr ? new_.call(*call->function, std::move(arguments))
                           : new_.convert(arguments[0], term.type.dtype);
  }

  std::vector<TermId> columns_of(const Term& term) {
    std::vector<TermId> columns;
    if (term.as<Join>() != nullptr) {
      for (const TermId x : term.arguments) {
        for (Index j = 0; j < old_[x].type.shape[-1]; ++j) columns.push_back(part(x, -1, j));
      }
      return columns;
    }
    for (Index j = 0; j < term.type.shape[-1]; ++j) {
      std::vector<TermId> arguments = term.arguments;
      for (TermId& argument : arguments) argument = part(argument, -1, j);
      columns.push_back(elementwise(term, std::move(arguments)));
    }
    return columns;
  }

  TermId image_of(const Term& term) {
    if (term.arguments.empty()) return new_.add(term);
    if (const auto* how = term.as<Fold>())
      return new_.reshape(fold(*how, term.arguments[0]), term.type.shape);
    std::vector<TermId> arguments = term.arguments;
    for (TermId& argument : arguments) argument = whole(argument);
    if (const auto* how = term.as<Product>()) return product(*how, arguments[0], arguments[1]);
    if (const auto* join = term.as<Join>()) return new_.join(std::move(arguments), join->axis);
    return elementwise(term, std::move(arguments));
  }

  TermId plus(TermId a, TermId b) { return new_.call(combination<Reduction::sum>, {a, b}); }
  TermId plus_zero(TermId x) { return plus(x, new_.number(0, new_[x].type)); }

  /// Totals grow in padded memory of their own, so a result gets a copy.
  TermId copy_of(TermId x) { return new_.add({Convert{}, new_[x].type, {x}}); }

  /// For a new term of [1, rows, columns] whose columns are not apart. With as many rows side by
  /// side as there are partial sums, it is a plain sum down columns.
  TermId interleaved_sum(TermId x) {
    const auto [shape, dtype] = new_[x].type;
    const Index ways = ways_of(dtype);
    std::optional<TermId> total;
    for (Index first = 0; first < shape[1]; first += ways * longest_chain) {
      const Index rows = std::min(ways * longest_chain, shape[1] - first);
      const Index chain = divide_up(rows, ways);
      TermId block = new_.slice(x, 1, first, first + rows);
      if (rows < chain * ways)
        block = new_.join({block, new_.number(0, {shape.with(1, chain * ways - rows), dtype})}, 1);
      TermId sums = new_.fold({}, new_.reshape(block, {1, chain, ways * shape[2]}), 1, 2);
      for (Index half = ways * shape[2] / 2; half >= shape[2]; half /= 2)
        sums = plus(new_.slice(sums, 2, 0, half), new_.slice(sums, 2, half, 2 * half));
      if (rows == shape[1]) return sums;
      sums = new_.convert(sums, DType::f64);
      total = total ? plus(*total, sums) : sums;
    }
    return new_.convert(*total, dtype);
  }

  TermId fold(const Fold& how, TermId x) {
    const Shape& shape = old_[x].type.shape;
    if (how.interleaved && images_[old_.source_of(x)].size() == 1)
      return plus_zero(interleaved_sum(whole(x)));
    if (how.interleaved) {
      std::vector<TermId> sums(shape[2]);
      for (Index j = 0; j < shape[2]; ++j) sums[j] = new_.fold({}, part(x, 2, j), 1, 2);
      return plus_zero(new_.join(std::move(sums), 2));
    }
    if (shape[2] == 1 && is_narrow(shape[0], shape[1])) {
      std::vector<TermId> ways(shape[1]);
      for (Index j = 0; j < shape[1]; ++j) ways[j] = part(x, 1, j);
      static_assert(most_narrow_columns <= 2 * ways_of(DType::f64), "no chain may be longer");
      for (Index half = most_narrow_columns / 2; half > 0; half /= 2) {
        for (Index j = 0; j < half && j + half < shape[1]; ++j)
          ways[j] = new_.call(combination_of(how.reduction), {ways[j], ways[j + half]});
      }
      return plus_zero(ways[0]);
    }
    const TermId raw = new_.fold(how, whole(x), 1, 2);
    return shape[2] > 1 && how.reduction == Reduction::sum ? copy_of(raw) : plus_zero(raw);
  }

  TermId product(const Product& how, TermId a, TermId b) {
    const ProductLayout& sizes = how.layout;
    const auto [rows, columns, depth] = std::array{sizes.rows, sizes.columns, sizes.depth};
    const Shape shape =
        sizes.by_dots ? Shape{rows, columns, depth, 1} : Shape{rows, depth, columns};
    a = new_.view(
        a, shape,
        {0, sizes.by_dots ? Steps{depth, 0, 1} : Steps{sizes.a_row_step, sizes.a_depth_step}});
    b = new_.view(b, shape, {0, Steps{0, sizes.by_dots ? depth : columns, 1}});
    if (how.summand == Summand::squared_difference) a = b = new_.call(difference, {a, b});
    const auto dots = [&](TermId left, TermId right) {
      return new_.add({Fold{}, {{rows, columns}, new_[a].type.dtype}, {left, right}});
    };
    if (sizes.by_dots) return plus_zero(dots(a, b));
    if (sizes.short_panel == 0) return copy_of(dots(a, b));
    std::optional<TermId> total;
    for (Index first = 0; first < depth; first += sizes.short_panel) {
      const Index last = std::min(first + sizes.short_panel, depth);
      const TermId panel = dots(new_.slice(a, 1, first, last), new_.slice(b, 1, first, last));
      total = total ? plus(*total, panel) : panel;
    }
    return *total;
  }

  const Expression& old_;
  Index fewest_rows_apart_;
  /// For each old term that is no view: its image, or one for each column.
  std::vector<std::vector<TermId>> images_;
  Expression new_;
};

}  // namespace

Expression rewrite(const Expression& terms, Index fewest_rows_apart) {
  return Rewriting(terms, fewest_rows_apart).finish();
}

}  // namespace weft::codegen
