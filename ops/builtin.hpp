#pragma once

// The bases of built-in ops.

#include <weft/graph/expression/expressible.hpp>
#include <weft/graph/node.hpp>
#include <weft/graph/symbols.hpp>
#include <weft/ops/kinds.hpp>

#include <utility>

namespace weft {

using expression::Expressible;
using expression::Expression;
using expression::TermId;

/// Unless they say otherwise, built-in ops have no attributes, never throw, take a time in
/// proportion to the memory that they touch, and do not mix the rows of a batch.
class BuiltinOp : public OwnOp {
 public:
  explicit BuiltinOp(const OpKind& kind) : kind_(&kind) {}

  [[nodiscard]] const OpKind& kind() const { return *kind_; }
  [[nodiscard]] const void* kind_key() const final { return kind_; }
  [[nodiscard]] std::string name() const override { return std::string(kind_->name); }
  /// They are the arguments of the op's constructor, in order.
  [[nodiscard]] std::optional<Attributes> attributes() const override { return Attributes{}; }
  [[nodiscard]] Traits traits() const override { return {.never_throws = true}; }
  [[nodiscard]] double cost(const Signature& signature) const override {
    return 0.05 * signature.elements();
  }
  [[nodiscard]] Value over_ranks(const OnRanks& at) const override {
    return at.local.shape().has_batch() && !traits().view ? at.local : Op::over_ranks(at);
  }

 private:
  const OpKind* kind_;
};

/// The same for an op with several outputs.
class BuiltinTupleOp : public TupleOp {
 public:
  explicit BuiltinTupleOp(const OpKind& kind) : kind_(&kind) {}

  [[nodiscard]] const void* kind_key() const final { return kind_; }
  [[nodiscard]] std::string name() const override { return std::string(kind_->name); }
  [[nodiscard]] std::optional<Attributes> attributes() const override { return Attributes{}; }
  [[nodiscard]] bool attributes_are_complete() const final { return true; }

 private:
  const OpKind* kind_;
};

/// The `with_sizes` of an op whose whole numbers are all sizes or too small to be symbolic.
std::shared_ptr<const Op> with_exact_attributes(const BuiltinOp& op, const Sizes& sizes);

/// Each input with the axis of rows.
Inputs inputs_with_rows(const Mapping& at);
/// The `vmap` rule of an op that takes any leading axes as rows.
Value with_leading_rows(const Mapping& at);
/// The same for an elementwise op that broadcasts its inputs itself.
Value with_broadcast_rows(const Mapping& at);

/// An op that has no kernel but its expression.
struct ExpressedOp : BuiltinOp, Expressible {
  using BuiltinOp::BuiltinOp;

  [[nodiscard]] Kernel kernel(const Signature& signature) const override;
  [[nodiscard]] Index scratch_bytes(const Signature& signature) const override;
};

/// An op whose result is its first input, and which only means something to a transform.
struct AliasOp : BuiltinOp {
  using BuiltinOp::BuiltinOp;

  [[nodiscard]] Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  [[nodiscard]] Kernel kernel(const Signature& signature) const override {
    return copy_kernel(signature);
  }
  [[nodiscard]] Value gradient(const Backward& at) const override { return at.adjoint; }
  [[nodiscard]] Value vmap(const Mapping& at) const override;
  [[nodiscard]] Traits traits() const override { return {.view = true, .never_throws = true}; }
};

/// Whether `x` is the result of a built-in op of one of these kinds.
template <class... Kinds>
bool is_op(const Value& x, const Kinds&... kinds) {
  const void* key = x.op() != nullptr ? x.op()->kind_key() : nullptr;
  return ((key == static_cast<const OpKind*>(&kinds)) || ...);
}

/// Integers of any size and enumerations are held as an Index.
template <class T>
using HeldAs = std::conditional_t<(std::integral<T> && !std::same_as<T, bool>) ||
                                      (std::is_enum_v<T> && !std::same_as<T, DType>),
                                  Index, T>;

/// The attribute of this name, which a built-in op is known to have.
template <class T>
T attribute_of(const Value& node, std::string_view name) {
  const Attributes all = node.op()->attributes().value();
  for (const Attribute& setting : all) {
    if (setting.name == name) return static_cast<T>(std::get<HeldAs<T>>(setting.value));
  }
  fail("{} has no attribute {}", node, name);
}

/// The kind of an op that is constructed from attributes of these types, and first of all from the
/// kind itself if several kinds share its class.
template <class Built, class... Fields>
constexpr OpKind kind_of(std::string_view name) {
  const auto make = [](const OpKind& kind, const Attributes& attributes) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) -> std::shared_ptr<const Op> {
      if (attributes.size() != sizeof...(i) ||
          !(std::holds_alternative<HeldAs<Fields>>(attributes[i].value) && ...))
        fail("these are not the attributes of {}", kind.name);
      if constexpr (std::constructible_from<Built, const OpKind&, Fields...>) {
        return std::make_shared<Built>(
            kind, static_cast<Fields>(std::get<HeldAs<Fields>>(attributes[i].value))...);
      } else {
        return std::make_shared<Built>(
            static_cast<Fields>(std::get<HeldAs<Fields>>(attributes[i].value))...);
      }
    }(std::index_sequence_for<Fields...>());
  };
  return {name, make};
}

}  // namespace weft
