#include <weft/ops/identity.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/support.hpp>

namespace weft {
namespace {

struct Identity final : AliasOp {
  std::string name() const override { return "identity"; }
};

struct StopGradient final : AliasOp {
  std::string name() const override { return "stop_gradient"; }
  Value gradient(const Backward& /*at*/) const override { return {}; }
};

}  // namespace

Value identity(const Traced& x) { return apply_op(Identity(), {x}, x.place); }

Value before_identity(Value x) {
  while (x.op_as<Identity>() != nullptr) x = x.input(0);
  return x;
}

Value stop_gradient(const Traced& x) { return apply_op(StopGradient(), {x}, x.place); }

bool is_stop_gradient(const Value& x) { return x.op_as<StopGradient>() != nullptr; }

}  // namespace weft
