#pragma once

// Where the windows and the taps of a convolution lie in memory.

#include <weft/graph/kernels/convolution.hpp>
#include <weft/graph/kernels/indirect.hpp>
#include <weft/graph/kernels/order.hpp>
#include <weft/graph/memory.hpp>

#include <vector>

namespace weft {

using OffsetTable = std::vector<Offsets>;

/// Small images go through together, until they have this many windows.
inline constexpr Index windows_in_a_pass = 400;

/// The images of one pass, as the windows see them.
struct ImageFrame : ConvolutionLayout {
  explicit ImageFrame(const ConvolutionLayout& layout)
      : ConvolutionLayout(layout),
        height(extent_of(axes[0])),
        width(extent_of(axes[1])),
        at_once(std::clamp<Index>(divide_up(windows_in_a_pass, std::max<Index>(pixels(), 1)), 1,
                                  std::max<Index>(images, 1))) {}

  static Index extent_of(const WindowAxis& axis) {
    return std::max(axis.padding + axis.input, (axis.output - 1) * axis.stride + axis.reach() + 1);
  }

  [[nodiscard]] bool is_padded() const { return height != axes[0].input || width != axes[1].input; }
  [[nodiscard]] Index padded_size() const {
    return is_padded() ? at_once * height * width * channels : 0;
  }
  [[nodiscard]] Index image_size() const { return axes[0].input * axes[1].input * channels; }
  /// Whether a row of a window, with all its channels, is one run of memory.
  [[nodiscard]] bool has_dense_rows() const { return groups == 1 && axes[1].dilation == 1; }

  /// From the first window to the last, in a plane of one channel.
  [[nodiscard]] Index span() const { return (axes[0].output - 1) * width + axes[1].output; }
  /// The elements of the planes of an image, and of its results.
  [[nodiscard]] Index planes_size() const { return channels * height * width + filters * span(); }
  /// Whether the forward form gains more from full lanes than it costs to go to planes and back. A
  /// multiply-add takes about half as long as moving one element.
  [[nodiscard]] bool prefers_planes(DType dtype) const {
    constexpr Index cached_bytes = Index{512} * 1024;
    const Index ways = ways_of(dtype);
    return groups == 1 && axes[0].stride == 1 && axes[1].stride == 1 &&
           planes_size() * element_bytes(dtype) <= cached_bytes &&
           divide_up(span(), ways) * round_up(filters, 4) * depth() + 2 * planes_size() <
               pixels() * divide_up(filters, ways) * depth();
  }

  /// For the windows in every `period`-th column from `first` on: their places in X and in Y.
  [[nodiscard]] OffsetTable windows(Index first = 0, Index period = 1) const {
    OffsetTable table;
    for (Index row = 0; row < at_once * axes[0].output; ++row) {
      const Index top = row / axes[0].output * height + row % axes[0].output * axes[0].stride;
      for (Index column = first; column < axes[1].output; column += period) {
        table.push_back({(top * width + column * axes[1].stride) * channels,
                         (row * axes[1].output + column) * filters});
      }
    }
    return table;
  }
  /// For each step of the depth: its place within a window, and in W.
  [[nodiscard]] OffsetTable taps() const { return taps_in_rows_of(width); }
  [[nodiscard]] OffsetTable taps_in_rows_of(Index columns) const {
    OffsetTable table;
    for (Index tap = 0; tap < axes[0].taps * axes[1].taps; ++tap) {
      const Index pixel =
          tap / axes[1].taps * axes[0].dilation * columns + tap % axes[1].taps * axes[1].dilation;
      for (Index channel = 0; channel < channels / groups; ++channel)
        table.push_back({pixel * channels + channel, std::ssize(table) * filters});
    }
    return table;
  }
  /// For each filter of a group: its place in a pixel of Y, and in the transpose of W.
  [[nodiscard]] OffsetTable own_filters() const {
    OffsetTable table;
    for (Index filter = 0; filter < filters / groups; ++filter)
      table.push_back({filter, filter * depth()});
    return table;
  }

  /// Calls `copy(place in the images, place in their padded copy, elements)` for each row.
  template <class Copy>
  void for_each_row(Index count, const Copy& copy) const {
    const Index size = axes[1].input * channels;
    for (Index image = 0; image < count; ++image) {
      for (Index row = 0; row < axes[0].input; ++row) {
        copy(image * image_size() + row * size,
             ((image * height + axes[0].padding + row) * width + axes[1].padding) * channels, size);
      }
    }
  }

  Index height;
  Index width;
  Index at_once;
};

}  // namespace weft
