#pragma once

#include <weft/models/layers/dense.hpp>

namespace weft {

// Channels come last: [batch, length, channels] or [batch, height, width, channels].

struct ConvolutionOptions {
  Index stride = 1;
  /// Zeros at each end of each spatial axis.
  Index padding = 0;
  DenseOptions filters{};
};

/// A Dense layer on every window of `size`, or of `size` by `size`. Its weight has a row for each
/// position in the window and each channel, in that order.
Value conv1d(const Value& x, Index channels, Index size, const std::string& name = "",
             const ConvolutionOptions& options = {});
Value conv2d(const Value& x, Index channels, Index size, const std::string& name = "",
             const ConvolutionOptions& options = {});

// Pools work along every axis between the first and the last. A stride of 0 means `size`.

Value max_pool(const Value& x, Index size, Index stride = 0);
Value average_pool(const Value& x, Index size, Index stride = 0);

}  // namespace weft
