#include <weft/graph/graph_state.hpp>
#include <weft/io/checksum.hpp>
#include <weft/io/text/cells.hpp>
#include <weft/io/text/grid.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/interface/model.hpp>
#include <weft/models/interface/model_file.hpp>
#include <weft/models/interface/predictor.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/prepare/rows_in_parts.hpp>
#include <weft/models/prepare/schema_json.hpp>
#include <weft/models/training/stopwatch.hpp>

#include <algorithm>

namespace weft {
namespace {

using detail::Predictor;

Value target_input(Graph graph, const Schema& schema) {
  return schema.task == Task::regress ? graph.input("y", {batch, schema.outputs()})
                                      : graph.input("y", {batch}, DType::i32);
}

/// Labels are no part of clustering, so rows may lack them.
Targets use_of_targets(const Schema& schema) {
  return schema.task == Task::cluster ? Targets::optional : Targets::required;
}

/// Copies all of `part` into the graph of `x`, which takes the place of `stand_in`, and gives each
/// node's copy. If a variable's name is taken, all of them get a prefix made from `stem`.
std::vector<Value> graft(const Graph& part, const Value& stand_in, const Value& x,
                         const std::string& stem) {
  Graph whole = x.graph();
  const bool clashes = std::ranges::any_of(part.variables(), [&](const Value& variable) {
    return whole.has_variable(variable.label());
  });
  const std::string prefix = clashes ? whole.unused_name(stem) + "." : "";
  std::vector<Value> images;
  for (NodeId id = 0; id < part.size(); ++id) {
    Node node = part[id].node();
    node.origin = -1;
    if (node.is_variable()) node.name = prefix + node.name;
    Inputs inputs;
    for (const NodeId input : node.inputs) inputs.push_back(images[input]);
    images.push_back(id == stand_in.id() ? x : whole.append(node, inputs));
  }
  for (const auto& [variable, next, reader] : part.internals().standing_updates)
    whole.update_when_read({images[variable], images[next]}, images[reader]);
  return images;
}

bool trained_no_further(const Summary& before, const Summary& after) {
  return after.epochs() > 0 && after.history == before.history && after.stop != Stop::interrupted;
}

/// An option by its key, which in C++ may be a member of an inner struct.
std::string option_of(Model& model, const std::string& name) {
  const std::vector<Setting> table = model.setting_table();
  const auto row = std::ranges::find(table, name, &Setting::name);
  return option(row != table.end() ? row->field() : name);
}

FitReport report_on(Model& model, const Dataset& data, const Trained& trained,
                    const Predictor& predictor, Notices notices) {
  FitReport report{trained.summary, predictor.score(RowsInParts::of(data))};
  const double baseline = report.train.baseline.value_or(0);
  if (baseline > 0 && report.train.find("rmse").value_or(0) > 2 * baseline) {
    notices.emplace_back(
        fmt::format("the model is far worse than the mean on its own training rows; scale the "
                    "inputs, or lower any {}",
                    option_of(model, "rate")));
  }
  report.train.notices = std::move(notices);
  return report;
}

std::string describe_field(const Field& field) {
  if (field.is_categorical())
    return counted(std::ssize(field.levels), "value") + ": " + list_in_quotes(field.levels, 8);
  return field.factor == 0 ? "constant" : "numbers with mean " + rounded(field.mean);
}

}  // namespace

Model::Model(DataOptions data, std::uint64_t seed)
    : data_(std::move(data)), seed_(static_cast<Index>(seed)) {}

Model::~Model() = default;

std::vector<Setting> Model::setting_table() {
  std::vector<Setting> all = own_settings();
  all.emplace_back("seed", seed_, whole_number(0, std::numeric_limits<Index>::max()),
                   "Sets the first weights and the order of rows");
  all.push_back(Setting("scale", data_.scale, one_of<Scaling>({"standard", "range", "none"}),
                        "How numbers are scaled")
                    .within("DataOptions::"));
  return all;
}

Settings Model::settings() {
  Settings texts;
  for (const Setting& setting : setting_table()) {
    const std::string text = setting.get();
    setting.set(text);  // Checks what was given in C++.
    texts[setting.name()] = text;
  }
  return texts;
}

void Model::set(const std::string& name, const std::string& text) {
  const std::vector<Setting> all = setting_table();
  const auto setting =
      std::find_if(all.begin(), all.end(), [&](const Setting& one) { return one.name() == name; });
  refuse_unused(setting == all.end(), name, "the model " + kind());
  const std::string before = setting->get();
  setting->set(text);
  if (!is_trained() || name == "epochs" || setting->get() == before) return;
  setting->set(before);
  throw SettingError(fmt::format("{} cannot change once a model is trained; it is {}",
                                 option(setting->field()), in_quotes(before)));
}

FitReport Model::fit(Table table, const FitControl& control) {
  const std::vector<Task> able = tasks();
  const auto can_do = [&](Task task) {
    return std::find(able.begin(), able.end(), task) != able.end();
  };
  DataOptions options = data_;
  if (options.task && !can_do(*options.task))
    throw SettingError(fmt::format("the model {} cannot {}", kind(), *options.task));
  if (can_do(Task::cluster)) options.task = Task::cluster;
  static_cast<void>(settings());  // Refuses a bad one before the table is studied.
  require_ranks_to_agree(table.shard, nullptr);
  // The lags of a series that rises in steps of 1 are no row numbers.
  if (control.rows_in_time_order && options.ignore.empty()) options.use = table.names();

  Notices notices = table.notices;
  Schema schema = infer_schema(table, options, notices);
  if (!can_do(schema.task)) {
    fail(
        "the model {} can only {}, but the target {} calls for a model that can {}; choose another "
        "model, or pass {}",
        kind(), able[0], in_quotes(schema.targets[0].name), schema.task,
        option_spelled(fmt::format("DataOptions::task = Task::{}", able[0]),
                       fmt::format("--task {}", able[0])));
  }
  return run(std::move(schema), std::move(table), control, nullptr, std::move(notices));
}

FitReport Model::resume(Table table, const FitControl& control) {
  require_ranks_to_agree(table.shard, &trained());
  require_constants_to_hold(schema(), table);
  Notices notices = table.notices;
  Schema kept = schema();
  for (const std::string& mark : table.missing_marks) {
    if (std::ranges::count(kept.missing_marks, mark) == 0) kept.missing_marks.push_back(mark);
  }
  return run(std::move(kept), std::move(table), control, &trained_, std::move(notices));
}

void Model::require_ranks_to_agree(const Shard& shard, const Trained* earlier) {
  if (!shard.ranks) return;
  std::string lines = option_spelled(kind(), "--model " + kind()) + "\n";
  const auto add = [&](std::string_view field, const std::string& text) {
    lines += option(field, text) + "\n";
  };
  add("DataOptions::target", joined(data_.target, ","));
  add("DataOptions::ignore", joined(data_.ignore, ","));
  add("DataOptions::categorical", joined(data_.categorical, ","));
  add("DataOptions::use", joined(data_.use, ","));
  add("DataOptions::task", data_.task ? to_string(*data_.task) : "auto");
  for (const Setting& setting : setting_table()) add(setting.field(), setting.get());
  lines +=
      earlier == nullptr
          ? "a new model"
          : fmt::format(
                "a model at epoch {} with CRC-32 {}", earlier->summary.epochs(),
                checksum_of({earlier->tensors, {{"schema", schema_to_json(earlier->schema)}}}));
  shard.ranks->require_same("the options", lines);
}

FitReport Model::run(Schema schema, Table table, FitControl control, const Trained* earlier,
                     Notices notices) {
  if (table.shard.ranks) {
    if (!can_be_distributed())
      throw SettingError(fmt::format(
          "the model {} cannot be trained across ranks; run it without mpirun", kind()));
    control.interrupt = nullptr;  // The ranks would not see it at the same step.
  }
  const Dataset data = encode(schema, std::move(table), use_of_targets(schema), notices);
  if (schema.task == Task::classify &&
      std::ranges::count(data.y.elements<std::int32_t>(), -1) > 0) {
    fail("a model cannot be resumed on classes that it was not made for: {}",
         joined(notices, "; "));
  }
  const Index fingerprint = data.fingerprint();
  const bool on_other_rows =
      earlier != nullptr && (earlier->fingerprint == 0 ? earlier->rows != data.rows()
                                                       : earlier->fingerprint != fingerprint);
  const Stopwatch stopwatch;
  Learned learned = train(
      {data, schema, static_cast<std::uint64_t>(seed_), control, earlier, notices, on_other_rows});
  learned.summary.seconds = stopwatch.seconds();

  if (earlier != nullptr && trained_no_further(earlier->summary, learned.summary)) {
    notices.push_back(
        fmt::format("nothing more was trained: the model had already run {}; raise {}",
                    counted(learned.summary.epochs(), "epoch"), option_of(*this, "epochs")));
    if (on_other_rows) return report_on(*this, data, trained_, *predictor_, std::move(notices));
  }

  Trained result{settings(),  std::move(schema),          data.rows(),
                 fingerprint, std::move(learned.tensors), std::move(learned.summary)};
  std::shared_ptr<const Predictor> predictor = compile_predictor(result);
  if (result.schema.task == Task::cluster && result.schema.has_labels()) {
    result.tensors["unit_labels"] = predictor->label_units(RowsInParts::of(data));
    predictor = compile_predictor(result);
  }
  FitReport report = report_on(*this, data, result, *predictor, std::move(notices));
  trained_ = std::move(result);
  predictor_ = std::move(predictor);
  return report;
}

std::shared_ptr<const Predictor> Model::compile_predictor(const Trained& trained) const {
  Graph graph;
  const Value x = graph.input("x", {batch, trained.schema.width()});
  const Value y = target_input(graph, trained.schema);
  return std::make_shared<const Predictor>(trained, x, y, build(trained, x, y));
}

const Trained& Model::trained() const {
  if (!is_trained()) fail("the {} model is not trained; call fit first", kind());
  return trained_;
}

Outputs Model::outputs(const Traced& x) const {
  const CallSite site(x.place);
  // A learner builds in a graph that holds nothing else, since it names and sets all its variables.
  Graph own(x.graph().dtype());
  const Value stand_in =
      own.append({.kind = Node::Kind::input, .type = x.type(), .name = x.label()});
  Outputs outputs = build(trained(), stand_in, target_input(own, schema()));
  const std::vector<Value> images = graft(own, stand_in, x, kind());
  const auto move = [&](Value& value) { value = value.empty() ? value : images[value.id()]; };
  for (Value* value : {&outputs.prediction, &outputs.log_probabilities, &outputs.closeness})
    move(*value);
  for (Measure& measure : outputs.measures) move(measure.rows);
  for (Detail& detail : outputs.details) move(detail.rows);
  return outputs;
}

Table Model::predict(Table table, bool with_details) const {
  Notices notices = table.notices;
  const RowsInParts data = encode_in_parts(
      schema(), std::move(table), with_details ? Targets::optional : Targets::unused, notices);
  Table result = predictor_->predict(data, with_details);
  result.notices = std::move(notices);
  return result;
}

Tensor Model::probabilities(Table table) const {
  Notices unheard;
  const RowsInParts data = encode_in_parts(schema(), std::move(table), Targets::unused, unheard);
  return predictor_->probabilities(data);
}

Scores Model::evaluate(Table table) const {
  if (table.rows() == 0 && table.shard.total == 0) fail("{} has no rows", table.source);
  Notices notices = table.notices;
  const RowsInParts data =
      encode_in_parts(schema(), std::move(table), use_of_targets(schema()), notices);
  Scores scores = predictor_->score(data);
  scores.notices = std::move(notices);
  return scores;
}

ReadOptions Model::read_options(ReadOptions options) const {
  if (!is_trained()) {
    options.categorical.insert(options.categorical.end(), data_.categorical.begin(),
                               data_.categorical.end());
    return options;
  }
  options.missing.insert(options.missing.end(), schema().missing_marks.begin(),
                         schema().missing_marks.end());
  for (const auto* fields : {&schema().inputs, &schema().targets}) {
    for (const Field& field : *fields) {
      const bool is_text = field.is_categorical() && !field.from_numbers;
      (is_text ? options.categorical : options.numeric).push_back(field.name);
      for (const std::string& level : field.levels) {
        const bool is_special = is_missing_mark(level) || is_total_label(level);
        if (is_special && std::ranges::count(options.literal, level) == 0)
          options.literal.push_back(level);
      }
    }
  }
  return options;
}

std::string Model::describe() const {
  const Trained& state = trained();
  std::vector<std::string> options;
  for (const auto& [name, text] : state.settings) {
    if (text != "auto" && text.find('\n') == std::string::npos)
      options.push_back(fmt::format("--{} {}", name, printable(text)));
  }
  Grid columns;
  for (const Field& field : state.schema.inputs)
    columns.push_back({field.name, "input", describe_field(field)});
  for (const Field& field : state.schema.targets)
    columns.push_back({field.name, "target", describe_field(field)});
  const std::string learned = describe_learned(state);
  return fmt::format(
      "model     {}, to {}\nsettings  {}\ntraining  {}, {}, {}; stop: {}\n\ncolumns\n{}{}{}",
      kind(), state.schema.task, joined(options, " "), counted(state.rows, "row"),
      counted(state.schema.width(), "feature"), counted(state.summary.epochs(), "epoch"),
      state.summary.stop, aligned(columns, 3), learned.empty() ? "" : "\n", learned);
}

void Model::save(const std::string& path) const { write_model_file(path, {kind(), trained()}); }

void Model::restore(const std::string& path) {
  ModelFile file = read_model_file(path);
  if (file.kind != kind())
    fail("{} holds a model of kind {}, not {}", path, in_quotes(file.kind), kind());
  adopt(path, std::move(file.trained));
}

std::unique_ptr<Model> Model::load(const std::string& path) {
  ModelFile file = read_model_file(path);
  std::unique_ptr<Model> model;
  try {
    model = make(file.kind);
  } catch (const SettingError&) {
    fail("{} holds a model of kind {}, which this version of Weft does not have", path,
         in_quotes(file.kind));
  }
  model->adopt(path, std::move(file.trained));
  return model;
}

void Model::adopt(const std::string& path, Trained trained) {
  const Settings before = settings();
  const std::shared_ptr<const Predictor> previous = std::exchange(predictor_, nullptr);
  try {
    for (const auto& [name, text] : trained.settings) set(name, text);
    predictor_ = compile_predictor(trained);
  } catch (const Error& error) {
    for (const auto& [name, text] : before) set(name, text);
    predictor_ = previous;
    fail("{} cannot be used: {}", path, error.what());
  }
  trained_ = std::move(trained);
}

}  // namespace weft
