#include <weft/autodiff/check/probe.hpp>
#include <weft/graph/preconditions.hpp>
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

}  // namespace

Index rows_in(const Feeds& feeds) {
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
    : original_(observed.at(0).graph()),
      precision_(precision),
      rows_(rows_in(feeds)),
      row_carrier_(copy_.input("rows", {batch, 0})) {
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
  Node node = old.node();
  const bool widens = precision_ == Precision::in_double && is_float(old.dtype());
  node.type = {shape_of(old), widens ? DType::f64 : old.dtype()};
  for (Type& further : node.further_types) {
    further = further.with_batch(rows_);
    if (precision_ == Precision::in_double && is_float(further.dtype)) further.dtype = DType::f64;
  }
  if (node.op) return copy_.append(std::move(node), inputs);
  if (node.kind == Node::Kind::training) return copy_.constant(training ? 1 : 0, node.type.dtype);
  if (node.literal) return copy_.constant(*node.literal, node.type.dtype);
  node.data =
      (node.kind == Node::Kind::input ? feed_for(old, feeds) : node.data).cast(node.type.dtype);
  node.kind = Node::Kind::state;
  return copy_.append(std::move(node));
}

Value Probe::image_of(const Value& node) const {
  original_.require_own(node, "check");
  const auto found = images_.find(node.id());
  if (found == images_.end()) fail_at(node, "check: {} is not part of what is being checked", node);
  return found->second;
}

void Probe::freeze_stopped_values() {
  std::vector<Value> stopped;
  for (NodeId id = 0; id < copy_.size(); ++id) {
    if (is_op(copy_[id], kinds::stop_gradient)) stopped.push_back(copy_[id]);
  }
  if (stopped.empty()) return;
  const std::vector<Tensor> values = compile(
      {row_carrier_}, stopped, {}, {.repeatable = true})({Tensor::zeros({rows_, 0}, DType::f64)});
  std::vector<Substitution> constants;
  for (std::size_t i = 0; i < stopped.size(); ++i)
    constants.push_back({stopped[i], copy_.constant(values[i])});

  std::vector<Value> images;
  for (const auto& [id, image] : images_) images.push_back(image);
  images = substitute_all(images, constants, Draws::shared);
  auto next = images.begin();
  for (auto& [id, image] : images_) image = *next++;
  runners_.clear();
}

Tensor Probe::evaluate(const Value& node) {
  const Value image = image_of(node);
  auto runner = runners_.find(node.id());
  if (runner == runners_.end()) {
    const Program program = compile({row_carrier_}, {image}, {}, {.repeatable = true});
    runner =
        runners_.emplace(node.id(), program.bind({Tensor::zeros({rows_, 0}, DType::f64)})).first;
  }
  runner->second.run();
  return runner->second.outputs()[0].clone();
}

std::span<double> Probe::offset(const Value& movable) {
  return offsets_.at(movable.id()).elements<double>();
}

}  // namespace weft
