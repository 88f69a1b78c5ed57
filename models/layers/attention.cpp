#include <weft/graph/call_site.hpp>
#include <weft/models/layers/attention.hpp>
#include <weft/models/layers/regularization.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// What both allow. Either may be empty.
Value both(const Value& a, const Value& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return a && b;
}

/// [batch, keys], or empty if there is no padding.
Value real_keys(const AttentionMask& mask, const Value& keys) {
  const Shape shape = keys.shape().axes(0, 2);
  if (!mask.keys.empty() && mask.keys.shape() != shape)
    fail("attention: the mask of keys must be {}, not {}", shape, mask.keys);
  if (mask.lengths.empty()) return mask.keys;
  if (mask.lengths.type() != Type{{shape[0]}, DType::i32})
    fail("attention: the lengths must be i32 {}, but {} is {}", shape.axes(0, 1),
         mask.lengths.label(), mask.lengths.type());
  const Value lengths = checked_indices("attention's lengths", mask.lengths, Size(shape[1]) + 1);
  return both(mask.keys,
              less(expand_dims(arange(keys.graph(), shape[1]), 0), expand_dims(lengths, 1)));
}

/// A weight of 0 alone would not hide what is not finite, or overflows on the way.
Value without_padding(const Value& x, const Value& real) {
  return real.empty() ? x : keep(x, along_rows(real, x));
}

/// It has four axes that broadcast to `scores`, or is empty if all pairs are allowed.
Value allowed_pairs(const AttentionMask& mask, const Value& real, const Graph& graph,
                    const Shape& scores) {
  Value allowed = mask.pairs;
  if (!allowed.empty() && (allowed.rank() == 3 || !broadcasts_to(allowed.shape(), scores))) {
    fail(
        "attention: the mask of pairs must be [queries, keys], or have four axes that broadcast to "
        "{}, not {}; add them with expand_dims",
        scores, allowed);
  }
  while (!allowed.empty() && allowed.rank() < 4) allowed = expand_dims(allowed, 0);
  if (mask.causal) {
    const auto from_the_end = [&](Index count) {
      return arange(graph, count) - element_count(graph, {count}, DType::i32);
    };
    allowed = both(allowed, less_equal(reshape(from_the_end(scores[3]), {1, 1, 1, scores[3]}),
                                       reshape(from_the_end(scores[2]), {1, 1, scores[2], 1})));
  }
  return real.empty() ? allowed : both(allowed, reshape(real, {scores[0], 1, 1, scores[3]}));
}

/// Some positions of a mask's axis, unless it broadcasts there.
Value part_of(const Value& mask, int axis, Index first, Index last) {
  return mask.shape()[axis] == 1 ? mask : slice(mask, axis, first, last);
}

Value attend(const Value& queries, const Value& keys, const Value& values, const Value& allowed,
             bool causal, double rate) {
  const Value q = swap_axes(
      queries * (1 / std::sqrt(static_cast<double>(feature_count("attention", queries)))), 1, 2);
  const Value k = swap_axes(keys, 1, 2);
  const Value v = swap_axes(values, 1, 2);
  const Index steps = q.shape()[2];
  const Index seen = k.shape()[2];
  // A long causal sequence goes in blocks of queries, which skip the keys after their last.
  const bool skips = causal && !is_symbolic(seen) && steps <= seen;
  const Index blocks = skips ? std::clamp<Index>(steps / 64, 1, 8) : 1;
  Inputs results;
  for (Index block = 0, first = 0; block < blocks; ++block) {
    const Index last = block + 1 < blocks ? (block + 1) * steps / blocks / 16 * 16 : steps;
    const Index reach = block + 1 < blocks ? seen - steps + last : seen;
    Value scores = matmul(slice(q, 2, first, last), swap_axes(slice(k, 2, 0, reach), 2, 3));
    if (!allowed.empty())
      scores = where(part_of(part_of(allowed, 2, first, last), 3, 0, reach), scores, -INFINITY);
    results.push_back(matmul(dropout(softmax(scores), rate), slice(v, 2, 0, reach)));
    first = last;
  }
  return swap_axes(concatenate(results, 2), 1, 2);
}

}  // namespace

Value dot_product_attention(const Traced& queries, const Traced& keys, const Traced& values,
                            const AttentionMask& mask, double dropout) {
  const CallSite site(queries.place);
  const Shape& shape = queries.shape();
  if (queries.rank() != 4 || keys.rank() != 4 || values.rank() != 4 ||
      keys.shape().with(1, 0) != shape.with(1, 0) ||
      values.shape().with(3, 0) != keys.shape().with(3, 0)) {
    fail(
        "attention: {}, {} and {} must be [batch, steps, heads, size]; only the steps of the first "
        "and the size of the last may differ",
        queries, keys, values);
  }
  const Value real = real_keys(mask, keys);
  return attend(
      queries, without_padding(keys, real), without_padding(values, real),
      allowed_pairs(mask, real, queries.graph(), {shape[0], shape[2], shape[1], keys.shape()[1]}),
      mask.causal, dropout);
}

Value multi_head_attention(const Traced& x, const AttentionOptions& options) {
  return multi_head_attention(x, x, options);
}

Value multi_head_attention(const Traced& x, const Traced& memory, const AttentionOptions& options) {
  const CallSite site(x.place);
  if (x.rank() != 3 || memory.rank() != 3 || x.shape()[0] != memory.shape()[0])
    fail("multi_head_attention: {} is not [batch, steps, width]", x.rank() != 3 ? x : memory);
  const Index width = feature_count("multi_head_attention", x);
  const Index heads = options.heads;
  if (heads < 1 || width % heads != 0)
    fail("multi_head_attention: {} heads cannot share the width of {}; choose a divisor of {}",
         heads, x, width);
  const Value real = real_keys(options.mask, memory);
  const Value allowed = allowed_pairs(options.mask, real, x.graph(),
                                      {x.shape()[0], heads, x.shape()[1], memory.shape()[1]});
  const Value source = without_padding(memory, real);
  const std::string stem = layer_name(x.graph(), options.name, "attention");
  const auto project = [&](const Value& from, const char* part) {
    return reshape(dense(from, width, stem + part),
                   join(from.shape().axes(0, 2), {heads, width / heads}));
  };
  // A step that is no key may still be a query.
  const bool has_padding = x.is(memory) && !real.empty();
  const Value queries =
      project(has_padding ? finite_unless(x, along_rows(real, x)) : Value(x), ".query");
  const Value keys = project(source, ".key");
  const Value values = project(source, ".value");
  Value mixed =
      dense(reshape(attend(queries, keys, values, allowed, options.mask.causal, options.dropout),
                    x.shape()),
            width, stem + ".output");
  if (real.empty() && options.mask.pairs.empty() && x.shape()[1] == memory.shape()[1]) return mixed;
  const Value has_keys = size_value(x.graph(), memory.shape()[1]) > 0;
  return keep(mixed,
              allowed.empty() ? has_keys : has_keys && max(max(allowed != 0, 3, true), 1) > 0);
}

}  // namespace weft
