#pragma once

#include <weft/models/layers/dense.hpp>

namespace weft {

/// Which keys a query may attend to. The others get a weight of 0, and a query that has none gives
/// zeros. Only at the padding of `lengths` and `keys` may a value be NaN or infinite.
struct AttentionMask {
  /// Whether query i sees only the keys up to i. If there are more keys than queries, the last
  /// query goes with the last key.
  bool causal = false;
  /// The steps of each row that are keys, as i32 [batch]. What lies past them is padding.
  Value lengths{};
  /// The same for any steps: [batch, keys], with 0 at the padding.
  Value keys{};
  /// 0 where a query may not see a key. It broadcasts to [batch, heads, queries, keys].
  Value pairs{};
};

/// softmax(q k^T / sqrt(size)) v for each head (Vaswani and others 2017). Each operand, and the
/// result, is [batch, steps, heads, size]. `dropout` is the rate for the weights.
Value dot_product_attention(const Traced& queries, const Traced& keys, const Traced& values,
                            const AttentionMask& mask = {}, double dropout = 0);

/// The shape of an attention layer.
struct AttentionOptions {
  Index heads = 1;       ///< They share the width equally.
  AttentionMask mask{};  ///< By default, each query sees all keys.
  double dropout = 0;    ///< The rate for the weights.
  /// Its Dense layers are "name.query", "name.key", "name.value" and "name.output".
  std::string name{};
};

/// Each step of x [batch, steps, width] attends to the steps of its own row. The result has the
/// shape of x, and is 0 for a query that sees no key.
Value multi_head_attention(const Traced& x, const AttentionOptions& options);
/// The same, with the keys and the values from `memory` [batch, other steps, any width].
Value multi_head_attention(const Traced& x, const Traced& memory, const AttentionOptions& options);

}  // namespace weft
