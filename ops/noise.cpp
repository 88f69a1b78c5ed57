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

Value draw(Graph graph, const Type& type, const Inputs& owners);

/// With only as many bits as T holds, since rounding could reach 1.
template <class T>
void fill_uniformly(std::span<T> numbers, Random random) {
  constexpr unsigned spare_bits = 64 - std::numeric_limits<T>::digits;
  constexpr T unit = std::numeric_limits<T>::epsilon() / 2;
  for (T& number : numbers)
    number = static_cast<T>(static_cast<Index>(random.bits() >> spare_bits)) * unit;
}

/// Under a `vmap` its draw count has axes, which are the first of its own.
struct Uniform final : BuiltinOp {
  Uniform(const Shape& shape, DType dtype, Random source)
      : BuiltinOp(kinds::random_uniform), type{shape, dtype}, stream(source) {}
  Uniform(const Shape& shape, DType dtype, Index state)
      : Uniform(shape, dtype, std::bit_cast<Random>(state)) {}

  Type infer(const Inputs& /*inputs*/) const override { return type; }
  Kernel kernel(const Signature& signature) const override {
    const Shape& counts = signature.inputs[0].shape;
    const Shape shape = signature.output.shape.axes(counts.rank());
    const Index row_size = counts.rank() == 0 ? shape.axes(1).size() : 0;
    return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [seeded = stream, draws = counts.size(), size = shape.size(), row_size](Operands at) {
        for (Index i = 0; i < draws; ++i) {
          Random random = seeded.split(std::bit_cast<std::uint64_t>(at.input<double>(0)[i]));
          random.skip(static_cast<std::uint64_t>(at.first_row * row_size));
          fill_uniformly(std::span(at.output<T>() + i * size, size), random);
        }
      };
    });
  }
  Value vmap(const Mapping& at) const override {
    Inputs inputs = at.inputs;
    inputs[0] = at.for_each_row(0);
    return apply_op(Uniform(join({at.rows}, at.node.shape()), at.node.dtype(), stream), inputs);
  }
  Value gradient(const Backward& /*at*/) const override { return {}; }
  std::optional<Attributes> attributes() const override {
    return Attributes{
        {"shape", type.shape}, {"dtype", type.dtype}, {"stream", std::bit_cast<Index>(stream)}};
  }
  Traits traits() const override { return {.never_throws = true, .random = true}; }
  Value redraw(const Value& node, const Inputs& inputs) const override {
    return draw(node.graph(), node.type(), {inputs.begin() + 1, inputs.end()});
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
  Split split(const Signature& signature) const override {
    return signature.inputs[0].shape.rank() == 0 ? Split::rows({}) : Split::rows({0});
  }
  double cost(const Signature& signature) const override {
    return static_cast<double>(signature.output.shape.size());
  }

  Type type;
  Random stream;
};

/// `owners` are the nodes that the numbers are training noise for, if any.
Value draw(Graph graph, const Type& type, const Inputs& owners) {
  const std::string name = graph.unused_name("random");
  const Value count =
      graph.state(name + ".step", Tensor::zeros({}, DType::f64), VariableRole::draw_count);
  graph.update_when_read(
      {count, owners.empty() ? count + 1 : count + cast_like(graph.training(), count)});
  Inputs inputs = owners;
  inputs.insert(inputs.begin(), count);
  return apply_op(Uniform(type.shape, type.dtype, graph.random(name)), inputs);
}

}  // namespace

constinit const OpKind kinds::random_uniform =
    kind_of<Uniform, Shape, DType, Index>("random_uniform");

Value random_uniform(Graph graph, const Shape& shape, std::source_location place) {
  const CallSite site(place);
  const Type type{shape, graph.dtype()};
  return draw(std::move(graph), type, {});
}

Value random_like(Graph graph, const Type& type) { return draw(std::move(graph), type, {}); }

Value training_noise_for(const Value& x) {
  return draw(x.graph(), {x.shape(), x.graph().dtype()}, {x});
}

Value draw_keys(const Value& draw_count, const Shape& shape, const std::vector<Value>& owners) {
  Inputs inputs = owners;
  inputs.insert(inputs.begin(), draw_count);
  return floor(0x1p52 *
               apply_op(Uniform(shape, DType::f64, draw_count.graph().random("keys")), inputs));
}

/// Box and Muller (1958).
Value random_normal(Graph graph, const Shape& shape, std::source_location place) {
  const CallSite site(place);
  const Value radius = sqrt(-2 * log1p(-random_uniform(graph, shape)));
  return radius * cos(2 * std::numbers::pi * random_uniform(std::move(graph), shape));
}

}  // namespace weft
