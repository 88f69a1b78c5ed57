#pragma once

#include <weft/graph/kernel.hpp>

#include <array>

namespace weft {

/// How windows lie along one axis of an image.
struct WindowAxis {
  Index input = 1;
  Index output = 1;
  Index taps = 1;
  Index stride = 1;
  Index dilation = 1;
  /// The zeros before the input, and after it.
  Index padding = 0;
  Index padding_after = 0;

  /// From the first tap to the last.
  [[nodiscard]] Index reach() const { return (taps - 1) * dilation; }
};

/// Images X [images, height, width, channels] and filters W [depth, filters] give Y, which has
/// `filters` channels. The depth is the taps down, the taps across, and the channels of a group.
struct ConvolutionLayout {
  Index images = 0;
  Index channels = 0;
  Index filters = 0;
  Index groups = 1;
  std::array<WindowAxis, 2> axes{};

  /// Of one image of Y.
  [[nodiscard]] Index pixels() const { return axes[0].output * axes[1].output; }
  [[nodiscard]] Index depth() const { return axes[0].taps * axes[1].taps * (channels / groups); }
  /// Whether each channel has one filter of its own, so that vectors can run across the groups.
  [[nodiscard]] bool is_depthwise() const {
    return groups > 1 && groups == channels && groups == filters;
  }
};

/// The three sums of X W Y, which are closed under differentiation. Each leaves out its result.
enum class ConvolutionForm : std::uint8_t {
  forward,     ///< X and W give Y.
  transposed,  ///< Y and the transpose of W give X.
  of_filters,  ///< X and Y give some rows of W.
};

Kernel convolution_kernel(ConvolutionForm form, const ConvolutionLayout& layout,
                          const Type& result);
Index convolution_scratch_bytes(ConvolutionForm form, const ConvolutionLayout& layout,
                                const Type& result);

}  // namespace weft
