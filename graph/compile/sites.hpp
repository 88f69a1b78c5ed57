#pragma once

#include <weft/graph/transform.hpp>

#include <vector>

namespace weft::compiler {

inline bool is_view(const Value& value) {
  return value.node().op && value.node().op->traits().view;
}

/// A copy of the new node `image` that messages call what they called `old`.
inline Value labelled_as(const Value& old, const Value& image) {
  Node labelled = image.node();
  labelled.name = old.node().name;
  labelled.origin = old.node().origin;
  labelled.follows_sizes = old.node().follows_sizes;
  return image.graph().append(std::move(labelled), image.inputs());
}

/// Shows ops their surroundings, so that they can offer a replacement for a node.
class Sites {
 public:
  Sites(const Computation& computation, Index rows)
      : rows_(rows), readers_(computation.graph.size()) {
    const std::vector<Value> results = computation.results();
    for (const Value& result : results) ++readers_[result.id()];
    for (const Value& value : ancestors(computation.graph, results)) {
      for (const NodeId input : value.node().inputs) ++readers_[input];
    }
  }

  /// What `rule` makes of the node, under the node's own label.
  Value ask(Value (Op::*rule)(const Site&) const, const Value& old, const Inputs& inputs,
            Graph& target) {
    if (!old.node().op || !old.node().further_types.empty()) return {};
    sole_reader_.clear();
    // Who reads the inputs of a node that is itself new has not been counted.
    const bool is_counted = old.graph() != target;
    for (const NodeId input : old.node().inputs)
      sole_reader_.push_back(is_counted && readers_[input] == 1);
    const NodeId first_new = target.size();
    Value image = (*old.node().op.*rule)({target, inputs, old.type(), rows_, sole_reader_});
    if (image.empty()) return {};
    while (is_view(image) && image.input(0).type() == image.type()) image = image.input(0);
    if (image.type() != old.type()) {
      fail("{}: its op replaced {} by {}", old.label(), old.type(), image.type());
    }
    return image.id() < first_new ? image : labelled_as(old, image);
  }

 private:
  Index rows_;
  std::vector<int> readers_;
  std::vector<bool> sole_reader_;
};

}  // namespace weft::compiler
