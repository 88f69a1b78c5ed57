#include <weft/graph/graph_state.hpp>
#include <weft/graph/optimizer_record.hpp>
#include <weft/io/saved_optimizers.hpp>
#include <weft/io/variables.hpp>
#include <weft/io/wiring.hpp>

#include <nlohmann/json.hpp>

namespace weft {
namespace {

/// A variable and the name of its tensor.
using Sources = std::vector<std::pair<Value, std::string>>;

Sources by_name(const std::vector<Value>& variables) {
  Sources sources;
  for (const Value& variable : variables) sources.emplace_back(variable, variable.label());
  return sources;
}

std::vector<Value> model_variables(const Graph& graph) {
  std::vector<Value> variables = graph.variables();
  std::erase_if(variables,
                [](const Value& variable) { return variable.node().role != VariableRole::model; });
  return variables;
}

void write_all(Graph& graph, const Sources& sources, const Tensors& tensors) {
  for (const auto& [variable, name] : sources) {
    const auto found = tensors.find(name);
    const VariableRole role = variable.node().role;
    if (found == tensors.end() && role != VariableRole::estimate &&
        role != VariableRole::draw_count)
      fail_at(variable, "there is no tensor for the variable {}", variable.label());
    if (found == tensors.end() || found->second.type() == variable.type()) continue;
    fail_at(variable, "the variable {} holds {}, but its tensor is {}", variable.label(),
            variable.type(), found->second.type());
  }
  for (const auto& [variable, name] : sources) {
    if (tensors.contains(name)) graph.write(variable, tensors.at(name));
  }
}

/// Reads a file and gives it to `load`. Errors start with the path.
void load_from(const std::string& path, const std::function<void(const TensorFile&)>& load) {
  const TensorFile file = read_safetensors(path);
  try {
    load(file);
  } catch (const nlohmann::json::exception&) {
    fail("{} is damaged: its description cannot be read", path);
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

}  // namespace

Tensors read_variables(const Graph& graph) {
  Tensors tensors;
  for (const Value& variable : graph.variables()) tensors[variable.label()] = graph.read(variable);
  return tensors;
}

void write_variables(Graph graph, const Tensors& tensors) {
  write_all(graph, by_name(graph.variables()), tensors);
}

void save_variables(const Graph& graph, const std::string& path) {
  TensorFile file{read_variables(graph)};
  detail::describe_layers(graph, model_variables(graph), file);
  detail::describe_optimizers(graph, file);
  graph.internals().saved_files.insert(write_safetensors(path, file));
}

void load_variables(Graph graph, const std::string& path) {
  load_from(path, [&](const TensorFile& file) {
    detail::require_known_layers(graph, model_variables(graph), file);
    const detail::SavedOptimizers optimizers(graph, file);
    Sources sources;
    for (const Value& variable : graph.variables()) {
      if (const std::optional<std::string> name = optimizers.source_of(variable))
        sources.emplace_back(variable, *name);
    }
    write_all(graph, sources, file.tensors);
  });
  for (const auto& optimizer : graph.internals().optimizers) optimizer->resumes = true;
}

void load_parameters(Graph graph, const std::string& path) {
  const std::vector<Value> variables = model_variables(graph);
  load_parameters(std::move(graph), path, variables);
}

void load_parameters(Graph graph, const std::string& path, const std::vector<Value>& variables) {
  for (const Value& variable : variables) {
    graph.require_own(variable, "load_parameters");
    if (!variable.node().is_variable())
      fail_at(variable, "load_parameters: {} is not a variable", variable);
  }
  load_from(path, [&](const TensorFile& file) {
    detail::require_known_layers(graph, variables, file);
    write_all(graph, by_name(variables), file.tensors);
  });
}

}  // namespace weft
