#include <weft/graph/error.hpp>
#include <weft/graph/shape.hpp>
#include <weft/graph/symbols.hpp>

#include <algorithm>

namespace weft {
namespace {

/// Far past any memory, yet small enough that sums of byte counts cannot wrap.
constexpr Index max_elements = Index{1} << 44;

}  // namespace

Shape::Shape(std::initializer_list<detail::Dimension> sizes) {
  for (const detail::Dimension dimension : sizes) push_back(dimension.size);
}

int Shape::resolve(Axis axis) const {
  if (axis.number < -rank_ || axis.number >= rank_) {
    fail("shape {} has no axis {}", *this, axis.number);
  }
  return axis.number < 0 ? axis.number + rank_ : axis.number;
}

bool Shape::has_symbols() const { return std::any_of(begin(), end(), is_symbolic); }

bool Shape::has_batch() const { return std::any_of(begin(), end(), counts_rows); }

Index Shape::size() const {
  Index bound = 1;  // Skips zeros, so that no product of some of the axes overflows either.
  bool empty = false;
  for (const Index size : *this) {
    if (is_symbolic(size) && !symbols_in(size).empty())
      fail("shape {} has no fixed size until a program is fed", *this);
    if (size < 0) fail("shape {} has a negative size", *this);
    if (size > max_elements / bound) fail("shape {} overflows the limit of 2^44 elements", *this);
    bound *= std::max<Index>(size, 1);
    empty = empty || size == 0;
  }
  return empty ? 0 : bound;
}

Size Shape::elements() const {
  if (!has_symbols()) return Size(size());
  Size product(1);
  for (const Index size : *this) product = product * size;
  return product;
}

Shape Shape::axes(int first, int last) const {
  Shape part;
  for (int axis = first; axis < last; ++axis) part.push_back((*this)[axis]);
  return part;
}

Shape Shape::with(Axis axis, Index size) const {
  Shape changed = *this;
  changed.sizes_[resolve(axis)] = size;
  return changed;
}

Shape Shape::with_batch(Index rows) const {
  Shape fixed = *this;
  std::replace(fixed.sizes_.begin(), fixed.sizes_.end(), Index{batch}, rows);
  return fixed;
}

void Shape::push_back(Index size) {
  if (rank_ == max_rank) fail("a shape has at most {} axes, and {} is full", max_rank, *this);
  sizes_[rank_++] = size;
}

Shape join(Shape front, const Shape& back) {
  for (const Index size : back) front.push_back(size);
  return front;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.rank() <= to.rank() &&
         std::equal(from.begin(), from.end(), to.end() - from.rank(),
                    [](Index size, Index wanted) { return size == wanted || size == 1; });
}

std::string to_string(const Shape& shape) {
  std::string sizes;
  for (const Index size : shape)
    sizes += (sizes.empty() ? "" : ", ") + detail::size_to_string(size);
  return "[" + sizes + "]";
}

}  // namespace weft
