#pragma once

#include <weft/models/layers/dense.hpp>

#include <optional>

namespace weft {

/// How a convolution's windows are laid out and its weights start.
struct ConvolutionOptions {
  Index stride = 1;  ///< From the start of one window to the next.
  /// Zeros at each end of each spatial axis.
  Index padding = 0;
  /// If given, the zeros at the far end; see ConvOptions, which has the next three too.
  std::optional<Index> padding_after{};
  Index dilation = 1;        ///< From one tap of a filter to the next.
  Index groups = 1;          ///< The parts of the channels that do not see each other.
  Index output_padding = 0;  ///< For the transposed layers.
  DenseOptions filters{};    ///< The first weights and biases.
};

/// A Dense layer on every window of `size` in x [batch, length, channels]. Its weight has a row for
/// each position in the window and each channel of a group, in that order.
Value conv1d(const Traced& x, Index channels, Index size, const std::string& name = "",
             const ConvolutionOptions& options = {});
/// The same on every window of `size` by `size` in x [batch, height, width, channels].
Value conv2d(const Traced& x, Index channels, Index size, const std::string& name = "",
             const ConvolutionOptions& options = {});

/// The transpose of `conv1d`, which makes a sequence `stride` times as long. Its weight is that of
/// a `conv1d` from these `channels` to those of x.
Value conv_transpose1d(const Traced& x, Index channels, Index size, const std::string& name = "",
                       const ConvolutionOptions& options = {});
/// The same for `conv2d`.
Value conv_transpose2d(const Traced& x, Index channels, Index size, const std::string& name = "",
                       const ConvolutionOptions& options = {});

/// The largest element of each window, along every axis between the first and the last. A stride of
/// 0 means `size`.
Value max_pool(const Traced& x, Index size, Index stride = 0);
/// The same for the mean of each window.
Value average_pool(const Traced& x, Index size, Index stride = 0);

}  // namespace weft
