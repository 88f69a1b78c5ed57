#include <weft/autodiff/check/probe.hpp>
#include <weft/autodiff/check/stopped.hpp>
#include <weft/graph/feeds.hpp>
#include <weft/graph/loop.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/transform.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/builtin.hpp>

#include <algorithm>

namespace weft {
namespace {

const Tensor& feed_for(const Value& input, const Feeds& feeds) {
  const auto found = std::find_if(feeds.begin(), feeds.end(),
                                  [&](const Feed& feed) { return feed.input.is(input); });
  if (found == feeds.end())
    fail_at(input, "input {} is needed but not fed; add it to the feeds", input);
  return found->tensor;
}

Computation in_double(const Computation& body);

Node in_double(Node node) {
  const auto widen = [](Type& type) {
    type.dtype = is_float(type.dtype) ? DType::f64 : type.dtype;
  };
  widen(node.type);
  std::ranges::for_each(node.further_types, widen);
  if (node.literal) node.data = Tensor::full({}, *node.literal, node.type.dtype);
  return with_body_changed(std::move(node),
                           [](const Computation& body) { return in_double(body); });
}

Computation in_double(const Computation& body) {
  return rewrite(body, [](const Value& old, const Inputs& inputs, Graph& target) {
    return target.append(in_double(old.node()), inputs);
  });
}

}  // namespace

Sizes sizes_in(const Feeds& feeds) {
  std::vector<Value> inputs;
  std::vector<Tensor> tensors;
  for (const auto& [input, tensor] : feeds) {
    if (input.node().kind != Node::Kind::input)
      fail_at(input, "{} is not an input, so it cannot be fed", input);
    inputs.push_back(input);
    // Either float type will do, since checks compute in double.
    tensors.push_back(
        is_float(tensor.dtype()) && is_float(input.dtype()) ? tensor.cast(input.dtype()) : tensor);
  }
  return check_feeds(inputs, tensors);
}

Probe::Probe(const std::vector<Value>& observed, const std::vector<Value>& movable,
             const Feeds& feeds, bool training, Precision precision)
    : original_(observed.at(0).graph()), precision_(precision), sizes_(sizes_in(feeds)) {
  std::vector<Value> roots = observed;
  roots.insert(roots.end(), movable.begin(), movable.end());
  for (const Value& root : roots) original_.require_own(root, "check");
  for (const Feed& feed : feeds) original_.require_own(feed.input, "check");
  for (const Value& value : movable)
    offsets_[value.id()] = Tensor::zeros(shape_of(value), DType::f64);

  for (const Value& old : ancestors(original_, roots)) {
    Inputs inputs = old.inputs();
    for (Value& input : inputs) input = image_of(input);
    Value image = copy_of(old, inputs, feeds, training);
    if (const auto offset = offsets_.find(old.id()); offset != offsets_.end()) {
      image =
          image +
          copy_.append({.kind = Node::Kind::state, .type = image.type(), .data = offset->second});
    }
    images_[old.id()] = image;
  }
}

Value Probe::copy_of(const Value& old, const Inputs& inputs, const Feeds& feeds, bool training) {
  Node node = with_exact_sizes(old, inputs, sizes_);
  if (precision_ == Precision::in_double) node = in_double(std::move(node));
  if (node.op) return copy_.append(std::move(node), inputs);
  if (node.kind == Node::Kind::training) return copy_.constant(training ? 1 : 0, node.type.dtype);
  if (node.literal) return copy_.constant(*node.literal, node.type.dtype);
  node.data =
      (node.kind == Node::Kind::input ? feed_for(old, feeds) : node.data).cast(node.type.dtype);
  node.kind = Node::Kind::state;
  return copy_.append(std::move(node));
}

/// The only input carries nothing but the number of rows, which a user's kernel may ask for.
Runner Probe::bound(const std::vector<Value>& outputs) {
  return compile({copy_.input("rows", {batch, 0})}, outputs, {}, {.repeatable = true})
      .bind({Tensor::zeros({sizes_.rows(), 0}, DType::f64)});
}

Value Probe::image_of(const Value& node) const {
  original_.require_own(node, "check");
  const auto found = images_.find(node.id());
  if (found == images_.end()) fail_at(node, "check: {} is not part of what is being checked", node);
  return found->second;
}

void Probe::freeze_stopped_values() {
  std::vector<Value> images;
  for (const auto& [id, image] : images_) images.push_back(image);
  images = with_loops_stopped_apart(images);
  std::vector<Value> stopped;
  std::ranges::copy_if(ancestors(copy_, images), std::back_inserter(stopped),
                       [](const Value& node) { return is_op(node, kinds::stop_gradient); });
  if (stopped.empty()) return;
  Runner runner = bound(stopped);
  runner.run();
  std::vector<Substitution> constants;
  for (std::size_t i = 0; i < stopped.size(); ++i)
    constants.push_back({stopped[i], copy_.constant(runner.outputs()[i])});
  images = substitute_all(images, constants, Draws::shared);
  auto next = images.begin();
  for (auto& [id, image] : images_) image = *next++;
  runners_.clear();
}

Tensor Probe::evaluate(const Value& node) {
  const Value image = image_of(node);
  auto runner = runners_.find(node.id());
  if (runner == runners_.end()) runner = runners_.emplace(node.id(), bound({image})).first;
  runner->second.run();
  return runner->second.outputs()[0].clone();
}

std::span<double> Probe::offset(const Value& movable) {
  return offsets_.at(movable.id()).elements<double>();
}

}  // namespace weft
