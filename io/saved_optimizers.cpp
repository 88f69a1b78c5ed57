#include <weft/graph/graph_state.hpp>
#include <weft/io/json_checks.hpp>
#include <weft/io/saved_optimizers.hpp>

#include <nlohmann/json.hpp>

#include <array>

namespace weft::detail {
namespace {

constexpr const char* optimizers_key = "weft.optimizers";

std::vector<OptimizerRecord> parse_optimizers(const std::string& text) {
  std::vector<OptimizerRecord> records;
  for (const auto& json : parse_shallow<nlohmann::json>(text)) {
    records.push_back({json.at("name"), json.at("is_named"), json.at("kind"), json.at("settings"),
                       json.at("weights")});
    if (json.contains("rate")) records.back().rate = json.at("rate").get<double>();
  }
  return records;
}

/// Only names that the user gave count.
bool have_different_names(const OptimizerRecord& a, const OptimizerRecord& b) {
  return a.is_named && b.is_named && a.name != b.name;
}

using Likeness = std::string (*)(const OptimizerRecord&);

/// From the closest likeness to the loosest. Settings may have changed since the save, or the
/// weights, or an optimiser may have been given a name.
constexpr std::array<Likeness, 5> likenesses{
    [](const OptimizerRecord& one) {
      return one.is_named ? one.name : '\n' + one.weights + one.settings;
    },
    [](const OptimizerRecord& one) { return one.weights + one.settings; },
    [](const OptimizerRecord& one) { return one.weights; },
    [](const OptimizerRecord& one) { return one.settings; },
    [](const OptimizerRecord& /*one*/) { return std::string(); }};

}  // namespace

void describe_optimizers(const Graph& graph, TensorFile& file) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& one : graph.internals().optimizers) {
    list.push_back({{"name", one->name},
                    {"is_named", one->is_named},
                    {"kind", one->kind},
                    {"settings", one->settings},
                    {"weights", one->weights}});
    if (one->rate) list.back()["rate"] = *one->rate;
  }
  // A name that is not UTF-8 is refused as the file is written.
  file.metadata[optimizers_key] =
      list.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

SavedOptimizers::SavedOptimizers(const Graph& graph, const TensorFile& file) {
  if (const auto text = file.metadata.find(optimizers_key); text != file.metadata.end()) {
    match_described(graph, parse_optimizers(text->second));
  } else {
    match_by_rate(graph, file.tensors);
  }
}

/// Two are matched when no other that is still unmatched, on either side, is as like them.
void SavedOptimizers::match_described(const Graph& graph, std::vector<OptimizerRecord> saved) {
  for (const Likeness likeness : likenesses) {
    struct Sides {
      std::vector<const OptimizerRecord*> here;
      std::vector<OptimizerRecord> saved;
    };
    std::map<std::pair<std::string, std::string>, Sides> classes;
    for (const auto& one : graph.internals().optimizers) {
      if (!matches_.contains(one.get()))
        classes[{one->kind, likeness(*one)}].here.push_back(one.get());
    }
    for (const OptimizerRecord& one : std::exchange(saved, {}))
      classes[{one.kind, likeness(one)}].saved.push_back(one);
    for (const auto& [key, sides] : classes) {
      const bool is_pair = sides.here.size() == 1 && sides.saved.size() == 1;
      if (is_pair && !have_different_names(*sides.here[0], sides.saved[0])) {
        matches_[sides.here[0]] = sides.saved[0];
      } else {
        saved.insert(saved.end(), sides.saved.begin(), sides.saved.end());
      }
    }
  }
}

/// A file that does not describe its optimisers has only their names and rates to go by.
void SavedOptimizers::match_by_rate(const Graph& graph, const Tensors& tensors) {
  for (const auto& one : graph.internals().optimizers) {
    const auto has_its_rate = [&](const std::string& name) {
      const auto rate = tensors.find(name + ".rate");
      return rate != tensors.end() &&
             identical(rate->second, Tensor::full({}, *one->rate, graph.dtype()));
    };
    OptimizerRecord match = *one;
    for (int number = 1; one->rate && !has_its_rate(match.name); ++number) {
      match.name = number == 1 ? one->kind : fmt::format("{}_{}", one->kind, number);
      if (tensors.contains(match.name + ".rate")) continue;
      fail(
          "it holds no {} at the rate {} that the program states; state the saved rate to resume, "
          "or use load_parameters to start afresh",
          one->kind, *one->rate);
    }
    matches_[one.get()] = match;
  }
}

std::optional<std::string> SavedOptimizers::source_of(const Value& variable) const {
  const Node& node = variable.node();
  if (!node.optimizer) return node.name;
  const OptimizerRecord& own = *node.optimizer;
  const auto match = matches_.find(&own);
  if (node.role == VariableRole::estimate &&
      (match == matches_.end() || match->second.settings != own.settings))
    return std::nullopt;
  if (match == matches_.end()) {
    fail(
        "none of its optimisers is certain to be {}, the {} with {}; give each a .name to resume, "
        "or use load_parameters to take the weights alone",
        own.name, own.kind, own.settings);
  }
  const std::string role = node.name.substr(own.name.size());
  if (role == ".rate" && match->second.rate != own.rate) return std::nullopt;
  return match->second.name + role;
}

}  // namespace weft::detail
