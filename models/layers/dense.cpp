#include <weft/graph/call_site.hpp>
#include <weft/models/layers/dense.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>

#include <cmath>

namespace weft {

Dense::Dense(Graph graph, Index inputs, Index outputs, const std::string& name,
             const DenseOptions& options, std::source_location place) {
  const CallSite site(place);
  const std::string stem = layer_name(graph, name, "dense");
  weight = graph.parameter(stem + ".weight", {inputs, outputs}, options.weight);
  if (options.bias) bias = graph.parameter(stem + ".bias", {outputs}, options.bias);
}

Value Dense::operator()(const Traced& x) const {
  const CallSite site(x.place);
  return bias.empty() ? matmul(x, weight) : matmul(x, weight) + bias;
}

Value dense(const Traced& x, Index outputs, const std::string& name, const DenseOptions& options) {
  const CallSite site(x.place);
  return Dense(x.graph(), feature_count("dense", x), outputs, name, options)(x);
}

Value embedding(const Traced& indices, Index count, Index size, const std::string& name) {
  const CallSite site(indices.place);
  Graph graph = indices.graph();
  const Initializer unit_length = init::normal(1 / std::sqrt(static_cast<double>(size)));
  return gather(
      graph.parameter(layer_name(graph, name, "embedding") + ".weight", {count, size}, unit_length),
      indices);
}

std::string layer_name(const Graph& graph, const std::string& name, const std::string& kind) {
  return name.empty() ? graph.unused_name(kind) : name;
}

Index feature_count(std::string_view layer, const Value& x) {
  if (x.rank() == 0 || is_symbolic(x.shape()[-1])) {
    fail("{}: {} has no last axis of features; add one with expand_dims", layer, x);
  }
  return x.shape()[-1];
}

}  // namespace weft
