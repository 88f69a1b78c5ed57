#pragma once

#include <weft/graph/graph.hpp>
#include <weft/graph/node.hpp>
#include <weft/graph/optimizer_record.hpp>
#include <weft/io/safetensors.hpp>

namespace weft::detail {

/// Adds to a file's metadata what each of the graph's optimisers is.
void describe_optimizers(const Graph& graph, TensorFile& file);

/// Which optimiser of a file each of a graph's is. Unnamed ones are numbered as they are made, so
/// they are matched by what they are.
class SavedOptimizers {
 public:
  SavedOptimizers(const Graph& graph, const TensorFile& file);

  /// The name of the tensor that a variable takes, or nothing if it keeps its value. Throws if it
  /// needs one, but its optimiser has no match.
  [[nodiscard]] std::optional<std::string> source_of(const Value& variable) const;

 private:
  void match_described(const Graph& graph, std::vector<OptimizerRecord> saved);
  void match_by_rate(const Graph& graph, const Tensors& tensors);

  std::map<const OptimizerRecord*, OptimizerRecord> matches_;
};

}  // namespace weft::detail
