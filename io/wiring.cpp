#include <weft/graph/graph_state.hpp>
#include <weft/io/checksum.hpp>
#include <weft/io/graph_hashes.hpp>
#include <weft/io/json_checks.hpp>
#include <weft/io/wiring.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <sstream>

namespace weft::detail {
namespace {

constexpr const char* layers_key = "weft.layers";
/// What files held before that key.
constexpr const char* wiring_key = "weft.wiring";

/// For each expression, the choices of parameters that it has been computed from.
using Spellings = std::map<Hash, std::set<Hash>>;

/// What a file says of its graph.
struct Wiring {
  std::map<std::string, Hash> feeds{};
  /// The smallest expressions that are computed from just one choice of parameters, although a part
  /// of them is computed from several.
  std::map<Hash, Hash> landmarks{};
};

[[noreturn]] void refuse(const std::string& layer) {
  fail(
      "the unnamed layer {} cannot be told from another of its shapes in the file, or the layers "
      "were made in another order; give each the name that it has in the file",
      layer);
}

Wiring wiring_of(const Graph& graph) {
  const std::vector<Use> uses = uses_in(graph);
  Spellings spellings;
  for (const auto& [expression, parameters] : uses) spellings[expression].insert(parameters);
  const auto is_ambiguous = [&](NodeId id) { return spellings[uses[id].expression].size() > 1; };
  Wiring wiring{feeds_of_layers(graph)};
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_ambiguous(id) && std::ranges::any_of(graph[id].node().inputs, is_ambiguous))
      wiring.landmarks[uses[id].expression] = uses[id].parameters;
  }
  return wiring;
}

/// The layers under the landmarks that this graph computes from the same parameters as the saved
/// one did, and under those that it computes only from others.
std::pair<std::set<std::string>, std::set<std::string>> layers_under_landmarks(
    const Graph& graph, const Wiring& saved) {
  const std::vector<Use> uses = uses_in(graph);
  std::set<Hash> agreed;
  for (const auto& [expression, parameters] : uses) {
    const auto landmark = saved.landmarks.find(expression);
    if (landmark != saved.landmarks.end() && landmark->second == parameters)
      agreed.insert(expression);
  }
  std::vector<bool> same(graph.size());
  std::vector<bool> other(graph.size());
  std::pair<std::set<std::string>, std::set<std::string>> layers;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (const auto landmark = saved.landmarks.find(uses[id].expression);
        landmark != saved.landmarks.end()) {
      same[id] = same[id] || landmark->second == uses[id].parameters;
      other[id] = other[id] || !agreed.contains(landmark->first);
    }
    for (const NodeId input : graph[id].node().inputs) {
      same[input] = same[input] || same[id];
      other[input] = other[input] || other[id];
    }
    if (!graph[id].node().is_variable()) continue;
    if (same[id]) layers.first.insert(layer_of(graph[id]));
    if (other[id]) layers.second.insert(layer_of(graph[id]));
  }
  return layers;
}

/// Works out, for each unnamed layer, which others of the file it could be.
class Identification {
 public:
  Identification(const Graph& graph, const std::vector<Value>& variables, const Tensors& tensors,
                 Wiring saved)
      : saved_(std::move(saved)), feeds_(feeds_of_layers(graph)) {
    for (const auto& [name, tensor] : tensors) alike_[kind_of(name, tensor.type())].push_back(name);
    for (const Value& variable : variables) {
      const auto tensor = tensors.find(variable.label());
      const bool fits = tensor != tensors.end() && tensor->second.type() == variable.type();
      if (automatic_part(variable).empty()) {
        claimed_.insert(variable.label());
      } else if (fits) {  // One that does not is refused for that.
        open_[layer_of(variable)].push_back(variable);
      }
    }
    std::tie(confirmed_, refuted_) = layers_under_landmarks(graph, saved_);
  }

  void require_all() {
    // Each layer that is settled claims its tensors, which may settle others in the next round.
    for (std::size_t before = 0; open_.size() != before;) {
      before = open_.size();
      std::erase_if(open_, [&](const auto& entry) { return settle(entry.first, entry.second); });
    }
    if (!open_.empty()) refuse(open_.begin()->first);
  }

 private:
  static std::string kind_of(const std::string& name, const Type& type) {
    return without_numbers(name) + '\n' + to_string(type);
  }

  /// Whether no other tensor of the file could be meant by this variable of `layer`.
  bool has_no_rival(const std::string& layer, const Value& variable, bool by_feeds) {
    const std::size_t suffix = variable.label().size() - layer.size();
    const auto feed_of = [](const std::map<std::string, Hash>& feeds, const std::string& name) {
      return feeds.contains(name) ? feeds.at(name) : 0;
    };
    const Hash feed = feed_of(feeds_, layer);
    const bool feeds_tell = feed != 0 && feed == feed_of(saved_.feeds, layer);
    if (by_feeds && !feeds_tell) return false;
    std::vector<std::string>& alike = alike_[kind_of(variable.label(), variable.type())];
    std::erase_if(alike, [&](const std::string& name) { return claimed_.contains(name); });
    return std::ranges::none_of(alike, [&](const std::string& name) {
      const Hash other =
          feed_of(saved_.feeds, name.substr(0, name.size() - std::min(suffix, name.size())));
      return name != variable.label() && !(by_feeds && other != 0 && other != feed);
    });
  }

  bool settle(const std::string& layer, const std::vector<Value>& variables) {
    const auto is_alone = [&](const Value& variable) {
      return has_no_rival(layer, variable, false) || has_no_rival(layer, variable, true);
    };
    const bool is_certain = (confirmed_.contains(layer) && !refuted_.contains(layer)) ||
                            std::ranges::any_of(variables, is_alone);
    if (is_certain) {
      for (const Value& variable : variables) claimed_.insert(variable.label());
    }
    return is_certain;
  }

  Wiring saved_;
  std::map<std::string, Hash> feeds_;
  /// The file's tensors, by their names without numbers and their types.
  std::map<std::string, std::vector<std::string>> alike_;
  std::set<std::string> claimed_;
  std::set<std::string> confirmed_;
  std::set<std::string> refuted_;
  /// The unnamed layers that are not yet certain.
  std::map<std::string, std::vector<Value>> open_;
};

/// The older key can only show that layers have changed places.
void require_no_change_of_places(const Graph& graph, const std::string& saved) {
  Spellings unmatched;
  std::istringstream words(saved);
  for (Use use; words >> std::hex >> use.expression >> use.parameters;)
    unmatched[use.expression].insert(use.parameters);
  const std::vector<Use> uses = typed_uses_in(graph);
  for (const auto& [expression, parameters] : uses) {
    const auto found = unmatched.find(expression);
    if (found != unmatched.end() && found->second.contains(parameters)) unmatched.erase(found);
  }
  for (NodeId id = 0; id < std::ssize(uses); ++id) {
    if (graph[id].node().op && unmatched.contains(uses[id].expression))
      refuse("under " + to_string(graph[id]));
  }
}

}  // namespace

void describe_layers(const Graph& graph, const std::vector<Value>& variables, TensorFile& file) {
  const auto is_numbered = [](const Value& variable) {
    return without_numbers(variable.label()) != variable.label();
  };
  const Wiring wiring = std::ranges::any_of(variables, is_numbered) ? wiring_of(graph) : Wiring();
  file.metadata[layers_key] =
      nlohmann::json{{"feeds", wiring.feeds}, {"landmarks", wiring.landmarks}}.dump(
          -1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void require_known_layers(const Graph& graph, const std::vector<Value>& variables,
                          const TensorFile& file) {
  const auto checksum = file.metadata.find(checksum_key);
  if (checksum != file.metadata.end() && graph.internals().saved_files.contains(checksum->second))
    return;
  if (const auto older = file.metadata.find(wiring_key); older != file.metadata.end())
    return require_no_change_of_places(graph, older->second);
  Wiring saved;
  if (const auto text = file.metadata.find(layers_key); text != file.metadata.end()) {
    const auto json = parse_shallow<nlohmann::json>(text->second);
    json.at("feeds").get_to(saved.feeds);
    json.at("landmarks").get_to(saved.landmarks);
  }
  Identification(graph, variables, file.tensors, std::move(saved)).require_all();
}

}  // namespace weft::detail
