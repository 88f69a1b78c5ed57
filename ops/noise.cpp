#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/noise.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <bit>
#include <numbers>

namespace weft {
namespace {

Value draw(Graph graph, const Type& type, const Value& owner);

struct Uniform final : BuiltinOp {
  Uniform(const Shape& shape, DType dtype, Random source)
      : BuiltinOp(kinds::random_uniform), type{shape, dtype}, stream(source) {}
  Uniform(const Shape& shape, DType dtype, Index state)
      : Uniform(shape, dtype, std::bit_cast<Random>(state)) {}

  Type infer(const Inputs& /*inputs*/) const override { return type; }
  Kernel kernel(const Signature& signature) const override {
    const Shape& shape = signature.output.shape;
    return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [seeded = stream, size = shape.size(), width = shape.axes(1).size()](Operands at) {
        Random random = seeded.split(std::bit_cast<std::uint64_t>(*at.input<double>(0)));
        random.skip(static_cast<std::uint64_t>(at.first_row * width));
        // Only as many bits as T holds, since rounding could reach 1.
        constexpr unsigned spare_bits = 64 - std::numeric_limits<T>::digits;
        constexpr T unit = std::numeric_limits<T>::epsilon() / 2;
        T* to = at.output<T>();
        for (Index i = 0; i < size; ++i) {
          to[i] = static_cast<T>(static_cast<Index>(random.bits() >> spare_bits)) * unit;
        }
      };
    });
  }
  Value gradient(const Backward& /*at*/) const override { return {}; }
  std::optional<Attributes> attributes() const override {
    return Attributes{
        {"shape", type.shape}, {"dtype", type.dtype}, {"stream", std::bit_cast<Index>(stream)}};
  }
  Traits traits() const override { return {.never_throws = true, .random = true}; }
  Value redraw(const Value& node, const Inputs& inputs) const override {
    return draw(node.graph(), node.type(), inputs.size() > 1 ? inputs[1] : Value());
  }
  Value simplify(const Site& site) const override {
    return site.inputs.size() > 1
               ? apply_op(Uniform(site.type.shape, site.type.dtype, stream), {site.inputs[0]})
               : Value();
  }
  Value over_ranks(const OnRanks& at) const override {
    return type.shape.has_batch()
               ? apply_op(Uniform(type.shape, type.dtype, stream.split(at.rank)), at.inputs)
               : at.local;
  }
  Split split(const Signature& /*signature*/) const override { return Split::rows({}); }
  double cost(const Signature& signature) const override {
    return static_cast<double>(signature.output.shape.size());
  }

  Type type;
  Random stream;
};

/// `owner` is the node that the numbers are training noise for, if any.
Value draw(Graph graph, const Type& type, const Value& owner) {
  const std::string name = graph.unused_name("random");
  const Value count =
      graph.state(name + ".step", Tensor::zeros({}, DType::f64), VariableRole::draw_count);
  graph.update_when_read(
      {count, owner.empty() ? count + 1 : count + cast_like(graph.training(), count)});
  return apply_op(Uniform(type.shape, type.dtype, graph.random(name)),
                  owner.empty() ? Inputs{count} : Inputs{count, owner});
}

}  // namespace

constinit const OpKind kinds::random_uniform =
    kind_of<Uniform, Shape, DType, Index>("random_uniform");

Value random_uniform(Graph graph, const Shape& shape, std::source_location place) {
  const CallSite site(place);
  const Type type{shape, graph.dtype()};
  return draw(std::move(graph), type, {});
}

Value training_noise_for(const Value& x) {
  return draw(x.graph(), {x.shape(), x.graph().dtype()}, x);
}

/// Box and Muller (1958).
Value random_normal(Graph graph, const Shape& shape, std::source_location place) {
  const CallSite site(place);
  const Value radius = sqrt(-2 * log1p(-random_uniform(graph, shape)));
  return radius * cos(2 * std::numbers::pi * random_uniform(std::move(graph), shape));
}

}  // namespace weft
