#include <weft/graph/transform.hpp>
#include <weft/models/interface/predictor.hpp>
#include <weft/models/interface/scorer.hpp>
#include <weft/models/prepare/rows_in_parts.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace weft::detail {
namespace {

/// Bounds the memory for results, however many rows there are.
constexpr Index part_elements = Index{1} << 20;

Value label_of(const Trained& trained, const Outputs& outputs) {
  if (trained.schema.task == Task::classify) return outputs.prediction;
  if (!trained.schema.has_labels() || !trained.tensors.contains("unit_labels")) return {};
  const Value labels = outputs.prediction.graph().constant(trained.labels("unit_labels", -1));
  return gather(
      labels,
      argmax(where(labels < 0, -std::numeric_limits<double>::infinity(), outputs.closeness), 1));
}

std::vector<Value> without_empty(std::vector<Value> values) {
  std::erase_if(values, std::mem_fn(&Value::empty));
  return values;
}

template <class Item>
std::vector<Value> rows_of(std::vector<Value> first, const std::vector<Item>& items) {
  for (const Item& item : items) first.push_back(item.rows);
  return without_empty(std::move(first));
}

Column label_column(std::string name, const std::vector<double>& labels, const Schema& schema) {
  std::vector<std::int32_t> codes(labels.size());
  std::transform(labels.begin(), labels.end(), codes.begin(),
                 [](double label) { return static_cast<std::int32_t>(label); });
  return Column::of_codes(std::move(name), std::move(codes), schema.labels());
}

/// The number that an f32 prints as, so that a result shows no more digits than it has.
double as_printed(double value) {
  const std::string text =
      fmt::format("{}", std::abs(value) < 1e-37 ? 0 : static_cast<float>(value));
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// The elements for each row that exist for all rows at once: the outputs, and any value whose rows
/// are not its first axis, since that cannot be made a tile at a time.
Index held_per_row(const Computation& computation) {
  Index count = 0;
  for (const Value& output : computation.outputs) count += output.shape().axes(1).size();
  for (const Value& value : ancestors(computation.graph, computation.outputs)) {
    const Shape& shape = value.shape();
    if (shape.has_batch() && !shape.batch_first()) count += Sizes(1).of(shape).size();
  }
  return count;
}

bool has_target(const Tensor& y, Index row) {
  const Index width = y.size() / y.shape()[0];
  for (Index i = row * width; i < (row + 1) * width; ++i) {
    if (is_float(y.dtype()) ? std::isnan(y.at(i)) : y.at(i) < 0) return false;
  }
  return true;
}

/// Rows without a target are given zeros, and their results are then discarded.
Tensor with_stand_ins(const Tensor& y) {
  Tensor filled = y.clone();
  dispatch(y.dtype(), [&]<class T>(T) {
    for (T& element : filled.elements<T>()) {
      const bool is_missing = std::integral<T> ? element < 0 : std::isnan(element);
      if (is_missing) element = 0;
    }
  });
  return filled;
}

}  // namespace

Predictor::Predictor(const Trained& trained, const Value& x, const Value& y, const Outputs& outputs)
    : schema_(trained.schema),
      y_(y),
      outputs_(outputs),
      label_(label_of(trained, outputs)),
      predict_(compile(
          {x, y},
          without_empty(
              {outputs.prediction, schema_.task == Task::cluster ? label_ : Value(),
               outputs.log_probabilities.empty() ? Value() : exp(outputs.log_probabilities)}))),
      score_(compile(
          {x, y}, rows_of({label_.empty() ? outputs.prediction : label_, outputs.log_probabilities},
                          outputs.measures))),
      details_(compile({x, y}, rows_of({}, outputs.details))) {
  const Type wanted =
      schema_.task == Task::regress ? Type{{batch, schema_.outputs()}} : Type{{batch}, DType::i32};
  const Value& logs = outputs.log_probabilities;
  if (outputs.prediction.type() != wanted ||
      (!logs.empty() && logs.shape() != Shape{batch, schema_.outputs()})) {
    fail("the model's outputs do not fit its {} targets", schema_.outputs());
  }
}

bool Predictor::needs_targets(const Value& value) const {
  return ancestor_mask(y_.graph(), {value})[y_.id()];
}

void Predictor::for_each_part(
    const Program& program, const RowsInParts& data,
    const std::function<void(const Dataset&, const std::vector<Tensor>&)>& visit) const {
  const Index width = std::max<Index>(schema_.outputs(), 16) + schema_.width() +
                      held_per_row(program.computation());
  const Index part_rows = std::max<Index>(part_elements / width, 64);
  for (Index first = 0; first < data.y.shape()[0]; first += part_rows) {
    const Index last = std::min(first + part_rows, data.y.shape()[0]);
    const Dataset part{data.x(first, last), data.y.rows(first, last)};
    const std::vector<Tensor> results = program({part.x, with_stand_ins(part.y)});
    for (const Tensor& result : results) {
      if (result.dtype() != DType::f32) continue;
      const auto elements = result.elements<float>();
      const auto bad =
          std::find_if(elements.begin(), elements.end(), [](float x) { return !std::isfinite(x); });
      if (bad == elements.end()) continue;
      fail("row {} is too far from the training rows for the model to give a number",
           first + (bad - elements.begin()) / result.shape().axes(1).size() + 1);
    }
    visit(part, results);
  }
}

std::vector<std::vector<double>> Predictor::columns(const Program& program,
                                                    const RowsInParts& data) const {
  std::vector<std::vector<double>> all;
  for (const Value& output : program.computation().outputs)
    all.resize(all.size() + output.shape().axes(1).size());
  for (std::vector<double>& column : all) column.reserve(data.y.shape()[0]);
  for_each_part(program, data, [&](const Dataset& part, const std::vector<Tensor>& results) {
    auto column = all.begin();
    for (const Tensor& result : results) {
      const std::vector<double> elements = result.to_vector<double>();
      const Index width = result.size() / part.rows();
      for (Index i = 0; i < result.size(); ++i) column[i % width].push_back(elements[i]);
      column += width;
    }
  });
  return all;
}

Table Predictor::predict(const RowsInParts& data, bool with_details) const {
  std::vector<std::vector<double>> values = columns(predict_, data);
  auto next = values.begin();
  Table table;
  if (schema_.task == Task::regress) {
    for (const Field& target : schema_.targets) {
      for (double& value : *next) value = target.unscaled(value);
      const std::string suffix = schema_.targets.size() > 1 ? "_" + target.name : "";
      table.columns.push_back(Column::of_numbers("prediction" + suffix, std::move(*next++)));
    }
  } else if (schema_.task == Task::classify) {
    table.columns.push_back(label_column("prediction", *next++, schema_));
  } else {
    table.columns.push_back(Column::of_numbers("prediction", std::move(*next++)));
    if (!label_.empty()) table.columns.push_back(label_column("label", *next++, schema_));
  }
  for (std::size_t label = 0; next != values.end(); ++next, ++label) {
    std::transform(next->begin(), next->end(), next->begin(), as_printed);
    table.columns.push_back(Column::of_numbers("p_" + schema_.labels()[label], std::move(*next)));
  }
  if (with_details) add_details(data, table);
  return table;
}

void Predictor::add_details(const RowsInParts& data, Table& table) const {
  std::vector<std::vector<double>> values = columns(details_, data);
  auto next = values.begin();
  for (const Detail& detail : outputs_.details) {
    const bool conditional = needs_targets(detail.rows);
    for (const std::string& name : detail.names) {
      for (Index row = 0; row < data.y.shape()[0]; ++row) {
        double& value = next->at(row);
        if (detail.rows.dtype() == DType::f32) value = as_printed(value);
        if (conditional && !has_target(data.y, row)) value = std::nan("");
      }
      table.columns.push_back(Column::of_numbers(name, std::move(*next++)));
    }
  }
}

Tensor Predictor::probabilities(const RowsInParts& data) const {
  if (outputs_.log_probabilities.empty()) fail("this model has no class probabilities");
  const Tensor all = Tensor::uninitialized({{data.y.shape()[0], schema_.outputs()}});
  Index done = 0;
  for_each_part(predict_, data, [&](const Dataset& part, const std::vector<Tensor>& results) {
    all.rows(done, done + part.rows()).assign(results.back());
    done += part.rows();
  });
  return all;
}

Scores Predictor::score(const RowsInParts& data) const {
  Scorer scorer(schema_);
  const std::vector<Measure>& measures = outputs_.measures;
  std::vector<double> totals(measures.size());
  for_each_part(score_, data, [&](const Dataset& part, const std::vector<Tensor>& results) {
    if (!label_.empty())
      scorer.add_labels(part.y, results[0],
                        outputs_.log_probabilities.empty() ? Tensor() : results[1]);
    if (schema_.task == Task::regress) scorer.add_numbers(part.y, results[0]);
    for (std::size_t i = 0; i < measures.size(); ++i) {
      const std::vector<double> values =
          results[results.size() - measures.size() + i].to_vector<double>();
      const bool conditional = needs_targets(measures[i].rows);
      for (Index row = 0; row < part.rows(); ++row)
        totals[i] += !conditional || has_target(part.y, row) ? values[row] : 0;
    }
  });
  if (const auto& ranks = data.shard.ranks) {
    scorer.add_other_ranks(*ranks);
    ranks->add_up(totals);
  }
  Scores scores = scorer.scores();
  scores.rows = data.rows();
  for (std::size_t i = 0; i < measures.size(); ++i) {
    scores.metrics.emplace_back(
        measures[i].name, totals[i] / static_cast<double>(measures[i].summed ? 1 : data.rows()));
  }
  return scores;
}

Tensor Predictor::label_units(const RowsInParts& data) const {
  const Index units = outputs_.closeness.shape()[1];
  const Index classes = schema_.outputs();
  std::vector<std::int32_t> votes(units * classes);
  for_each_part(predict_, data, [&](const Dataset& part, const std::vector<Tensor>& results) {
    for (Index row = 0; row < part.rows(); ++row) {
      const std::int32_t label = part.y.elements<std::int32_t>()[row];
      if (label >= 0) ++votes[results[0].elements<std::int32_t>()[row] * classes + label];
    }
  });
  if (data.shard.ranks) data.shard.ranks->add_up(votes);
  std::vector<std::int32_t> labels;
  for (auto tally = votes.begin(); tally != votes.end(); tally += classes) {
    const auto most = std::max_element(tally, tally + classes);
    labels.push_back(*most == 0 ? -1 : static_cast<std::int32_t>(most - tally));
  }
  return Tensor::from(labels, {units});
}

}  // namespace weft::detail
