#pragma once

#include <weft/models/layers/initializers.hpp>

namespace weft {

// A layer's parameters are called "name.weight" and so on. An empty name picks a free one.

struct DenseOptions {
  Initializer weight = init::glorot();
  /// An empty one leaves the bias out.
  Initializer bias = init::zeros();
};

/// x weight + bias along the last axis. Apply one Dense several times to share its parameters.
struct Dense {
  Dense(Graph graph, Index inputs, Index outputs, const std::string& name = "",
        const DenseOptions& options = {});

  Value operator()(const Value& x) const;

  Value weight;
  Value bias;
};

/// Applies a new Dense.
Value dense(const Value& x, Index outputs, const std::string& name = "",
            const DenseOptions& options = {});

/// A trained vector of `size` for each i32 index from 0 to `count` - 1.
Value embedding(const Value& indices, Index count, Index size, const std::string& name = "");

/// `name`, or if it is empty a free one that starts with `kind`.
std::string layer_name(const Graph& graph, const std::string& name, const std::string& kind);
/// The size of the last axis, which a layer needs to be fixed.
Index feature_count(std::string_view layer, const Value& x);

}  // namespace weft
