#pragma once

#include <weft/autodiff/loops/builder.hpp>

#include <map>
#include <set>

namespace weft::detail {

/// The sums of some nodes of a loop's body over all its steps.
class Totals {
 public:
  /// Where the terms of the sums may wait.
  enum class Keeping : std::uint8_t { anywhere, only_in_states, only_emitted };

  /// Adds what the sums need to the loop, which is not finished yet.
  Totals(LoopBuilder& loop, const Inputs& terms, Keeping keeping);

  /// The sum of each of the terms.
  [[nodiscard]] Inputs sums(const LoopResults& results) const;

 private:
  /// How the sum of one node is found.
  enum class Way : std::uint8_t {
    in_a_state,        ///< A state adds it up.
    from_emitted,      ///< It is emitted, and summed afterwards.
    as_one_op,         ///< Its op sums over rows, and takes the steps as further rows.
    from_inputs_sums,  ///< Its op is linear, and is applied to the sums of its inputs.
  };

  [[nodiscard]] std::set<NodeId> better_after_the_loop(const Inputs& terms) const;
  [[nodiscard]] bool is_contraction(const Value& node) const;
  [[nodiscard]] bool is_factor(const Value& node, std::size_t input) const;
  [[nodiscard]] bool has_a_factor(const Value& node) const;
  [[nodiscard]] bool is_linear(const Value& node) const;
  [[nodiscard]] bool sums_emitted_rows(const Value& node) const;
  void emit(const Value& node);
  void accumulate(const Value& node);

  LoopBuilder& loop_;
  Inputs terms_;
  Keeping keeping_;
  /// Each node comes after its inputs.
  std::map<Value, Way, NodeOrder> ways_;
  /// Places among the loop's results, by node.
  std::map<NodeId, std::size_t> emitted_;
  std::map<NodeId, std::size_t> states_;
};

}  // namespace weft::detail
