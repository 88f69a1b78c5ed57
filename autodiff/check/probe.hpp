#pragma once

#include <weft/autodiff/check/report.hpp>
#include <weft/graph/program.hpp>

#include <map>
#include <span>

namespace weft {

/// A private copy of part of a graph, in double and with its inputs fed, in which some nodes can be
/// pushed away from their values. Every Value that it takes is one of the original graph.
class Probe {
 public:
  enum class Precision : std::uint8_t { in_double, as_built };

  /// `observed` are the nodes that will be evaluated, and `movable` those that will be pushed.
  Probe(const std::vector<Value>& observed, const std::vector<Value>& movable, const Feeds& feeds,
        bool training, Precision precision = Precision::in_double);

  /// From now on, the results of `stop_gradient` keep the values that they have here.
  void freeze_stopped_values();

  /// The value of an observed or movable node, or of anything that they depend on.
  [[nodiscard]] Tensor evaluate(const Value& node);
  /// What is added to a movable node, for the caller to change. It starts at zero.
  [[nodiscard]] std::span<double> offset(const Value& movable);
  [[nodiscard]] Shape shape_of(const Value& node) const { return sizes_.of(node.shape()); }

 private:
  [[nodiscard]] Runner bound(const std::vector<Value>& outputs);
  Value copy_of(const Value& old, const Inputs& inputs, const Feeds& feeds, bool training);
  [[nodiscard]] Value image_of(const Value& node) const;

  Graph original_;
  Precision precision_;
  Graph copy_{DType::f64};
  Sizes sizes_;
  std::map<NodeId, Value> images_;
  std::map<NodeId, Tensor> offsets_;
  std::map<NodeId, Runner> runners_;
};

/// The sizes that `feeds` give, after checking them against their inputs.
Sizes sizes_in(const Feeds& feeds);

}  // namespace weft
