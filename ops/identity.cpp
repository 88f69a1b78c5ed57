#include <weft/ops/identity.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/support.hpp>

namespace weft {
namespace {

struct StopGradient final : AliasOp {
  StopGradient() : AliasOp(kinds::stop_gradient) {}

  Value gradient(const Backward& /*at*/) const override { return {}; }
};

}  // namespace

constinit const OpKind kinds::identity = kind_of<AliasOp>("identity");
constinit const OpKind kinds::stop_gradient = kind_of<StopGradient>("stop_gradient");

Value identity(const Traced& x) { return apply_op(AliasOp(kinds::identity), {x}, x.place); }

Value before_identity(Value x) {
  while (is_op(x, kinds::identity)) x = x.input(0);
  return x;
}

Value stop_gradient(const Traced& x) { return apply_op(StopGradient(), {x}, x.place); }

}  // namespace weft
