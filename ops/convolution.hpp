#pragma once

#include <weft/graph/value.hpp>

#include <optional>

namespace weft {

/// A number for each spatial axis: `2`, or `{1, 2}` for the height and the width.
struct PerAxis {
  /// The same for all axes.
  constexpr PerAxis(Index all) : height(all), width(all) {}
  /// For the two axes of an image.
  constexpr PerAxis(Index down, Index across) : height(down), width(across) {}

  Index height;  ///< It must equal the width if there is one axis.
  Index width;   ///< Or the length of a sequence.
};

/// How a convolution's windows lie.
struct ConvOptions {
  PerAxis stride = 1;   ///< From the start of one window to the next.
  PerAxis padding = 0;  ///< Zeros at each end of an axis.
  /// If given, the zeros at the far end. With 0, and `padding` of one less than a window spans, no
  /// output sees a later input.
  std::optional<PerAxis> padding_after{};
  PerAxis dilation = 1;  ///< From one tap of a filter to the next.
  /// The channels and the filters are cut into so many parts, and each part sees only its own.
  Index groups = 1;
  /// For `conv_transpose`: further positions at the far end, fewer than the stride.
  PerAxis output_padding = 0;
};

/// The sum of each window of `x` times each filter, which is not flipped. Channels come last:
///
///     x [batch, length, channels]          filters [taps, channels / groups, outputs]
///     x [batch, height, width, channels]   filters [taps, taps, channels / groups, outputs]
///
/// An axis of the result has (size + all padding - dilation (taps - 1) - 1) / stride + 1 positions.
Value conv(const Traced& x, const Traced& filters, const ConvOptions& options = {});

/// The transpose of `conv` with the same filters, so it takes their last axis to the one before,
/// times the groups. An axis of the result has
/// (size - 1) stride + dilation (taps - 1) + 1 - all padding + output_padding positions.
Value conv_transpose(const Traced& x, const Traced& filters, const ConvOptions& options = {});

}  // namespace weft
