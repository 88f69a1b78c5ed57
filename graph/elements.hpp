#pragma once

#include <memory>
#include <span>

namespace weft {

/// A span that keeps its memory alive, so that it may outlast what it was taken from:
///
///     for (float x : program(feeds)[0].elements<float>())
template <class T>
class Elements : public std::span<T> {
 public:
  /// `owner` holds the memory of `elements`.
  Elements(std::span<T> elements, std::shared_ptr<const void> owner)
      : std::span<T>(elements), owner_(std::move(owner)) {}

  /// Narrows it, as in `rest = rest.subspan(1)`.
  Elements& operator=(std::span<T> part) {
    std::span<T>::operator=(part);
    return *this;
  }

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace weft

/// \cond
template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<weft::Elements<T>> = true;
/// \endcond
