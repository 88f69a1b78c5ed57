#pragma once

#include <weft/graph/graph.hpp>

#include <map>
#include <string>

namespace weft {

using Tensors = std::map<std::string, Tensor>;

/// The contents of a safetensors file.
struct TensorFile {
  Tensors tensors{};
  std::map<std::string, std::string> metadata{};
};

/// Writes the file whole or not at all, with a checksum in its metadata. Equal contents give equal
/// bytes.
void write_safetensors(const std::string& path, const TensorFile& contents);
/// Reads F32, F64 and I32 tensors, and verifies the checksum if there is one.
TensorFile read_safetensors(const std::string& path);

/// Copies of all of a graph's variables by name, an optimiser's included.
Tensors read_variables(const Graph& graph);
/// Sets every variable of the graph, or throws and sets none. Other tensors are ignored.
void write_variables(Graph graph, const Tensors& tensors);

void save_variables(const Graph& graph, const std::string& path);
/// It also throws if numbered layers, such as "dense_2", have changed places since the save.
void load_variables(Graph graph, const std::string& path);

}  // namespace weft
