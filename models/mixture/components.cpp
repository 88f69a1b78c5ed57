#include <weft/io/words.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/mixture/components.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <cmath>

namespace weft {

Value typed_parameter(const Value& like, const std::string& name, const Shape& shape,
                      const Initializer& initializer) {
  Graph graph = like.graph();
  require_model_size(static_cast<double>(shape.size()),
                     "ask for fewer components, or " + fewer_columns());
  Random random = graph.random(name);
  return graph.parameter(name, initializer(shape, random).cast(like.dtype()));
}

Tensor column_variances(const Tensor& matrix, const Shard& shard) {
  Graph graph(DType::f64);
  graph.distribute(shard.ranks);
  const Value x = graph.input("x", matrix.shape().with(0, batch), matrix.dtype());
  const Tensor means = compile({x}, {mean(cast(x, DType::f64), 0)})({matrix})[0];
  const Value spread = mean(square(cast(x, DType::f64) - graph.constant(means)), 0);
  return compile({x}, {where(spread > 1e-30, spread, 1)})({matrix})[0];
}

Attempt conclude(const Training& training, const std::vector<Value>& inputs, const Mixture& mixture,
                 Summary summary, std::string_view noun) {
  const Value owned = sum(mixture.posterior(), 0);
  // The smallest go, for as long as together they own less than half a row.
  const Value no_larger = expand_dims(owned, 0) <= expand_dims(owned, 1);
  const Value dropped = matmul(no_larger, owned) < 0.5;
  const std::vector<Tensor> results =
      compile(inputs, {mixture.objective(), precise_sum(mixture.log_likelihood()),
                       owned / row_count(inputs[0]), dropped})({training.data.x, training.data.y});
  Attempt attempt{read_variables(owned.graph()), std::move(summary), results[0].item()};
  attempt.tensors.insert({{"log_likelihood", results[1]},
                          {"shares", results[2]},
                          {"dropped", results[3].cast(DType::i32)}});
  const std::vector<double> flags = results[3].to_vector<double>();
  if (const Index count = std::ranges::count(flags, 1); count > 0) {
    training.notices.push_back(fmt::format("dropped {} of {} for owning no rows", count,
                                           counted(std::ssize(flags), noun)));
  }
  return attempt;
}

Value without_dropped(const Value& gate_logits, const Trained& trained) {
  return where(gate_logits.graph().constant(trained["dropped"]), -1e30, gate_logits);
}

std::vector<std::string> numbered(std::string_view stem, Index count) {
  std::vector<std::string> names(count);
  for (Index i = 0; i < count; ++i) names[i] = fmt::format("{}{}", stem, i);
  return names;
}

double log_jacobian(const std::vector<Field>& fields) {
  double total = 0;
  for (const Field& field : fields) total += field.factor > 0 ? std::log(field.factor) : 0;
  return total;
}

double bic(const Trained& trained, double parameters, double log_jacobian) {
  const auto rows = static_cast<double>(trained.rows);
  return parameters * std::log(rows) - 2 * (trained["log_likelihood"].item() + rows * log_jacobian);
}

}  // namespace weft
