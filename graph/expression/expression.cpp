#include <weft/graph/expression/expression.hpp>

#include <algorithm>

namespace weft::expression {
namespace {

std::size_t mixed(std::size_t hash, std::uint64_t part) {
  return (std::rotl(hash, 23) ^ part) * 0x9E3779B97F4A7C15;
}

std::size_t hash_of(const Term& term) {
  std::size_t hash = mixed(term.operation.index(), static_cast<std::uint64_t>(term.type.dtype));
  for (const Index size : term.type.shape) hash = mixed(hash, size);
  for (const TermId argument : term.arguments) hash = mixed(hash, argument);
  if (const auto* input = term.as<Input>()) return mixed(hash, input->number);
  if (const auto* view = term.as<View>()) return mixed(hash, view->offset);
  if (const auto* number = term.as<Number>())
    return mixed(hash, std::bit_cast<std::uint64_t>(number->value));
  return hash;
}

/// The steps that visit the same elements in the same order under another shape, if there are any.
std::optional<Steps> steps_after_reshape(const Shape& from, const Steps& steps, const Shape& to) {
  Steps result{};
  int axis = from.rank();
  // What is left of a run of old axes, each of which continues the one after it.
  Index count = 1;
  Index step = 0;
  for (int i = to.rank() - 1; i >= 0; --i) {
    if (to[i] == 1) continue;
    while (count % to[i] != 0) {
      if (from[--axis] == 1) continue;
      if (count == 1) step = steps[axis];
      if (steps[axis] != step * count) return std::nullopt;
      count *= from[axis];
    }
    result[i] = step;
    step *= to[i];
    count /= to[i];
  }
  return result;
}

}  // namespace

Steps dense_steps(const Shape& shape) {
  Steps steps{};
  Index step = 1;
  for (int axis = shape.rank() - 1; axis >= 0; step *= shape[axis--])
    steps[axis] = shape[axis] == 1 ? 0 : step;
  return steps;
}

bool is_strided(const Shape& shape, const Steps& steps) {
  int axis = shape.rank() - 1;
  while (axis >= 0 && shape[axis] == 1) --axis;
  return axis >= 0 && steps[axis] > 1;
}

TermId Expression::add(Term term) {
  const std::size_t hash = hash_of(term);
  for (auto [twin, end] = by_hash_.equal_range(hash); twin != end; ++twin) {
    if (terms_[twin->second] == term) return twin->second;
  }
  by_hash_.emplace(hash, size());
  hash_ = mixed(hash_, hash);
  terms_.push_back(std::move(term));
  return size() - 1;
}

TermId Expression::input(std::size_t number, const Type& type) {
  return add({Input{number}, type});
}

TermId Expression::number(double value, const Type& type) { return add({Number{value}, type}); }

TermId Expression::positions(Index count, DType dtype) {
  return add({Positions{}, {{count}, dtype}});
}

TermId Expression::source_of(TermId x) const {
  return terms_[x].as<View>() != nullptr ? terms_[x].arguments[0] : x;
}

View Expression::view_of(TermId x) const {
  if (const auto* view = terms_[x].as<View>()) return *view;
  return {0, terms_[x].as<Number>() != nullptr ? Steps{} : dense_steps(terms_[x].type.shape)};
}

bool Expression::is_whole(TermId x) const {
  const Term& term = terms_[x];
  const auto* view = term.as<View>();
  return view == nullptr || (term.size() == terms_[source_of(x)].size() &&
                             view->steps == dense_steps(term.type.shape));
}

bool Expression::is_strided(TermId x) const {
  return expression::is_strided(terms_[x].type.shape, view_of(x).steps);
}

TermId Expression::viewed(TermId source, const Shape& shape, View elements) {
  const Type type{shape, terms_[source].type.dtype};
  if (const auto* same = terms_[source].as<Number>()) return number(same->value, type);
  for (int axis = 0; axis < Shape::max_rank; ++axis) {
    if (axis >= shape.rank() || shape[axis] == 1) elements.steps[axis] = 0;
  }
  if (type == terms_[source].type && elements == view_of(source)) return source;
  return add({elements, type, {source}});
}

TermId Expression::copy(TermId x) { return add({Convert{}, terms_[x].type, {x}}); }

TermId Expression::in_vectors(TermId x) { return is_strided(x) ? copy(x) : x; }

TermId Expression::view(TermId x, const Shape& shape, const View& elements) {
  const View own = view_of(x);
  if (terms_[x].as<Number>() != nullptr) return viewed(x, shape, {});
  if (elements == View{0, dense_steps(shape)} && shape.size() == terms_[x].size())
    return reshape(x, shape);
  if (own.steps != dense_steps(terms_[x].type.shape)) return viewed(copy(x), shape, elements);
  return viewed(source_of(x), shape, {own.offset + elements.offset, elements.steps});
}

TermId Expression::reshape(TermId x, const Shape& shape) {
  if (terms_[x].type.shape == shape) return x;
  if (shape.size() == 0) return number(0, {shape, terms_[x].type.dtype});
  const View own = view_of(x);
  const std::optional<Steps> steps = steps_after_reshape(terms_[x].type.shape, own.steps, shape);
  return steps ? viewed(source_of(x), shape, {own.offset, *steps}) : reshape(copy(x), shape);
}

TermId Expression::broadcast(TermId x, const Shape& shape) {
  if (terms_[x].type.shape == shape) return x;
  const View own = view_of(x);
  const int rank = terms_[x].type.shape.rank();
  View stretched{own.offset};
  std::copy_n(own.steps.begin(), rank, stretched.steps.begin() + (shape.rank() - rank));
  return viewed(source_of(x), shape, stretched);
}

TermId Expression::slice(TermId x, int axis, Index first, Index last) {
  View part = view_of(x);
  part.offset += first * part.steps[axis];
  return viewed(source_of(x), terms_[x].type.shape.with(axis, last - first), part);
}

TermId Expression::join(std::vector<TermId> parts, int axis) {
  std::erase_if(parts, [&](TermId part) { return terms_[part].size() == 0; });
  if (parts.size() == 1) return parts[0];
  Index count = 0;
  for (const TermId part : parts) count += terms_[part].type.shape[axis];
  const Type& first = terms_[parts[0]].type;
  return add({Join{axis}, {first.shape.with(axis, count), first.dtype}, std::move(parts)});
}

TermId Expression::call(const Function& function, std::vector<TermId> arguments) {
  Shape shape;
  for (const TermId argument : arguments) {
    const Shape& own = terms_[argument].type.shape;
    while (shape.rank() < own.rank()) shape = weft::join({1}, shape);
    for (int axis = -own.rank(); axis < 0; ++axis) {
      if (shape[axis] < own[axis]) shape = shape.with(axis, own[axis]);
    }
  }
  for (TermId& argument : arguments) argument = broadcast(in_vectors(argument), shape);
  const DType dtype = terms_[arguments[0]].type.dtype;
  return add({Call{&function}, {shape, dtype}, std::move(arguments)});
}

TermId Expression::convert(TermId x, DType dtype) {
  if (terms_[x].type.dtype == dtype) return x;
  const TermId argument = in_vectors(x);
  return add({Convert{}, {terms_[x].type.shape, dtype}, {argument}});
}

TermId Expression::fold(const Fold& how, TermId x, int first, int last) {
  const Type type = terms_[x].type;
  const Index outer = type.shape.axes(0, first).size();
  const Index count = type.shape.axes(first, last).size();
  const Index inner = type.shape.axes(last).size();
  if (count == 1) return x;
  const TermId argument = in_vectors(reshape(x, {outer, count, inner}));
  Shape kept = type.shape;
  for (int axis = first; axis < last; ++axis) kept = kept.with(axis, 1);
  const Fold plain{how.reduction, how.interleaved && inner > 1};
  return reshape(add({plain, {{outer, inner}, type.dtype}, {argument}}), kept);
}

TermId Expression::product(const Product& how, TermId a, TermId b) {
  return add({how, {{how.layout.rows, how.layout.columns}, terms_[a].type.dtype}, {a, b}});
}

void Expression::store(TermId x, std::optional<std::size_t> overwrites) {
  const TermId source = source_of(x);
  const bool has_no_home =
      !terms_[source].arguments.empty() && std::ranges::count(outputs_, source, &Output::term) == 0;
  if (has_no_home && is_whole(x)) {
    outputs_.push_back({source, overwrites});
  } else {
    outputs_.push_back({size(), overwrites});
    terms_.push_back({Convert{}, terms_[x].type, {x}});  // No other term may share this one.
  }
}

std::vector<bool> Expression::live_terms() const {
  std::vector<bool> live(terms_.size());
  for (const Output& output : outputs_) live[output.term] = true;
  for (TermId id = size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    for (const TermId argument : terms_[id].arguments) live[argument] = true;
  }
  return live;
}

}  // namespace weft::expression
