#include <weft/ops/broadcast.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft {
namespace {

struct Required final : BuiltinOp {
  explicit Required(std::string text) : BuiltinOp(kinds::required), complaint(std::move(text)) {}

  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return
        [this, size = signature.output.shape.size(), copy = copy_kernel(signature)](Operands at) {
          if (std::count(at.input<std::int32_t>(1), at.input<std::int32_t>(1) + size, 0) > 0)
            fail("{}", complaint);
          copy(at);
        };
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"complaint", complaint}};
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  Traits traits() const override { return {.elementwise = true}; }

  std::string complaint;
};

}  // namespace

constinit const OpKind kinds::required = kind_of<Required, std::string>("required");

Value required(const Value& x, const Value& condition, std::string complaint) {
  return apply_op(Required(std::move(complaint)),
                  {x, broadcast_to(unchecked_cast(condition, DType::i32), x.shape())});
}

Value back_to_i32(std::string_view op, const Value& x) {
  using Limits = std::numeric_limits<std::int32_t>;
  return unchecked_cast(
      required(x, x >= Limits::min() && x <= Limits::max(),
               fmt::format("{}: a result does not fit in i32; cast to f64 first", op)),
      DType::i32);
}

}  // namespace weft
