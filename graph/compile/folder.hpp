#pragma once

#include <weft/graph/node.hpp>

#include <map>

namespace weft::compiler {

/// Large results of folding, under the recipes that made them from a program's own constants.
using Folded = std::map<std::string, Tensor>;

/// Computes nodes of constants while planning. A large result that another plan of the program
/// already has is shared, not computed again.
class Folder {
 public:
  Folder(Sizes sizes, const Folded& known) : sizes_(std::move(sizes)), known_(known) {}

  /// The node's result, or nothing if it is not of constants or would be larger than they are.
  std::optional<Tensor> fold(const Value& node, const Inputs& inputs);

  /// Those of `constants` that are large results of folding.
  [[nodiscard]] Folded among(const std::vector<Tensor>& constants) const;

 private:
  std::optional<Tensor> fold_output(const Value& node, const Inputs& inputs, std::size_t output,
                                    const Type& type);
  [[nodiscard]] std::string recipe_of(const Tensor& constant) const;

  Sizes sizes_;
  const Folded& known_;
  Index count_ = 0;
  /// By the address of the elements. An address may be used again, but only by a later result.
  std::map<const void*, std::string> recipes_;
};

/// Bytes that are equal exactly when two nodes must give the same result from the same inputs;
/// empty if that cannot be told.
std::string identity_of(const Node& node);

template <class T>
void append_bits(std::string& key, const T& object) {
  key.append(reinterpret_cast<const char*>(&object), sizeof object);
}

}  // namespace weft::compiler
