#pragma once

#include <weft/graph/node.hpp>

#include <map>
#include <set>
#include <utility>

namespace weft::detail {

/// In chunks, so that references to nodes survive growth.
class NodeList {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  Node& operator[](std::size_t i) { return chunks_[i / chunk_size][i % chunk_size]; }

  void push_back(Node&& node) {
    if (size_ % chunk_size == 0) chunks_.emplace_back().reserve(chunk_size);
    chunks_.back().push_back(std::move(node));
    ++size_;
  }

 private:
  static constexpr std::size_t chunk_size = 16;

  std::vector<std::vector<Node>> chunks_;
  std::size_t size_ = 0;
};

/// The arguments of `Graph::update_when_read`.
struct StandingUpdate {
  NodeId variable;
  NodeId next;
  NodeId reader;
};

/// What a Graph and its Values share. It refers to nodes by id, so it never owns itself.
struct GraphState {
  DType dtype = DType::f32;
  std::uint64_t seed = 0;
  std::shared_ptr<const Ranks> ranks;
  NodeList nodes;
  std::map<std::string, NodeId> variables;
  std::map<std::string, int> last_suffix;
  /// What `unused_name` has given out.
  std::set<std::string, std::less<>> automatic_names;
  std::vector<StandingUpdate> standing_updates;
  /// For each stand-in of a Trace, the node that it starts from or is a part of.
  std::map<NodeId, NodeId> stand_ins;
  /// The first random op.
  std::optional<NodeId> first_draw;
  /// The checksums of the files that this graph has saved. In those it is certain which layer is
  /// which.
  std::set<std::string> saved_files;
  std::vector<std::shared_ptr<OptimizerRecord>> optimizers;
};

}  // namespace weft::detail

namespace weft {
using detail::GraphState;
}
