#pragma once

#include <weft/graph/graph.hpp>

#include <map>

namespace weft::detail {

using Hash = std::uint64_t;

/// "gru_2.dense_3.weight" becomes "gru.dense.weight".
std::string without_numbers(const std::string& name);

/// The start of a variable's name that came from `unused_name`, or nothing if the user chose it.
std::string automatic_part(const Value& variable);

/// The layer that a variable belongs to: what `unused_name` gave it, or else its name's first part.
std::string layer_of(const Value& variable);

/// For each layer, a hash of the names of the layers and inputs that it first reads. Ops between
/// them, such as activations and dropout, leave no trace.
std::map<std::string, Hash> feeds_of_layers(const Graph& graph);

/// A node's whole expression with the layers' numbers left out, and the names of the parameters in
/// it.
struct Use {
  Hash expression = 0;
  /// 0 if there are none.
  Hash parameters = 0;
};

/// One for each node, as it is in prediction and at any size of the inputs.
std::vector<Use> uses_in(const Graph& graph);
/// As the key "weft.wiring" holds them: with all types, and up to the first sum over rows.
std::vector<Use> typed_uses_in(const Graph& graph);

}  // namespace weft::detail
