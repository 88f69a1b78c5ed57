#include <weft/models/layers/initializers.hpp>
#include <weft/models/layers/support.hpp>

#include <cmath>

namespace weft::init {
namespace {

template <class Draw>
Tensor drawn(const Shape& shape, const Draw& draw) {
  Tensor tensor = Tensor::uninitialized({shape, DType::f64});
  for (double& element : tensor.elements<double>()) element = draw();
  return tensor;
}

double outputs(const Shape& shape) { return shape.rank() < 2 ? 1 : static_cast<double>(shape[-1]); }
double inputs(const Shape& shape) { return static_cast<double>(shape.size()) / outputs(shape); }

struct Glorot {
  Index positions = 1;

  Tensor operator()(const Shape& shape, Random& random) const {
    const double bound =
        std::sqrt(6 / (inputs(shape) + static_cast<double>(positions) * outputs(shape)));
    return uniform(-bound, bound)(shape, random);
  }
};

}  // namespace

Initializer constant(double value) {
  return [=](const Shape& shape, Random& /*random*/) {
    return Tensor::full(shape, value, DType::f64);
  };
}

Initializer uniform(double low, double high) {
  return [=](const Shape& shape, Random& random) {
    return drawn(shape, [&] { return random.uniform(low, high); });
  };
}

Initializer normal(double deviation, double mean) {
  return [=](const Shape& shape, Random& random) {
    return drawn(shape, [&] { return mean + deviation * random.normal(); });
  };
}

Initializer glorot() { return Glorot(); }

Initializer he() {
  return [](const Shape& shape, Random& random) {
    return normal(std::sqrt(2 / inputs(shape)))(shape, random);
  };
}

}  // namespace weft::init

namespace weft {

Initializer for_window(Initializer initializer, Index positions) {
  return initializer.target<init::Glorot>() != nullptr ? init::Glorot{positions}
                                                       : std::move(initializer);
}

}  // namespace weft
