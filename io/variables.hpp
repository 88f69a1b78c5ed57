#pragma once

#include <weft/graph/graph.hpp>
#include <weft/io/safetensors.hpp>

namespace weft {

/// Copies of all of a graph's variables by name, an optimiser's included.
Tensors read_variables(const Graph& graph);
/// Sets every variable of the graph by its name alone, or throws and sets none. Other tensors are
/// ignored, and only a draw count or an optimiser's estimate may be missing.
void write_variables(Graph graph, const Tensors& tensors);

/// Saves all variables, and what is needed to tell whose they are.
void save_variables(const Graph& graph, const std::string& path);

/// For resuming: loads the model, and each optimiser's state. A rate is loaded only if the program
/// states the same one that the saved program did. An unnamed layer is loaded only if it is certain
/// which layer of the file it is. If it throws, it has set nothing.
void load_variables(Graph graph, const std::string& path);
/// The same for fine-tuning and predicting: weights and layers' statistics, and nothing of an
/// optimiser.
void load_parameters(Graph graph, const std::string& path);
/// The same for some variables only, such as those below a new head.
void load_parameters(Graph graph, const std::string& path, const std::vector<Value>& variables);

}  // namespace weft
