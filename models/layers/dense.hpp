#pragma once

#include <weft/models/layers/initializers.hpp>

namespace weft {

// A layer's parameters are called "name.weight" and so on. An empty name picks a free one.

/// How a layer's parameters start.
struct DenseOptions {
  Initializer weight = init::glorot();  ///< For [inputs, outputs].
  /// An empty one leaves the bias out.
  Initializer bias = init::zeros();
};

/// x weight + bias along the last axis. Apply one Dense several times to share its parameters.
struct Dense {
  /// Adds the parameters "name.weight" and "name.bias". An empty name picks a free one.
  Dense(Graph graph, Index inputs, Index outputs, const std::string& name = "",
        const DenseOptions& options = {}, std::source_location place = WEFT_HERE);

  /// Applies the layer to x [..., inputs].
  Value operator()(const Traced& x) const;

  Value weight;  ///< [inputs, outputs].
  Value bias;    ///< [outputs], or empty.
};

/// Applies a new Dense.
Value dense(const Traced& x, Index outputs, const std::string& name = "",
            const DenseOptions& options = {});

/// A trained vector of `size` for each i32 index from 0 to `count` - 1.
Value embedding(const Traced& indices, Index count, Index size, const std::string& name = "");

}  // namespace weft
