#include <weft/io/text/words.hpp>
#include <weft/models/prototypes/lvq.hpp>
#include <weft/models/report/pages.hpp>
#include <weft/models/rules/rule_file.hpp>

#include <algorithm>

#include "commands.hpp"

namespace weft::cli {
namespace {

std::unique_ptr<Model> model_to_resume(const Arguments& arguments) {
  const DataOptions& columns = arguments.columns;
  std::unique_ptr<Model> model = Model::load(arguments.model_file);
  if (!arguments.kind.empty() && arguments.kind != model->kind()) {
    throw SettingError(fmt::format("{} holds a model of kind {}, not {}", arguments.model_file,
                                   model->kind(), arguments.kind));
  }
  const Schema& schema = model->schema();
  const auto is_named = [](const std::string& name, const Field& field) {
    return equal_but_for_case(name, field.name);
  };
  const auto is_input = [&](const std::string& name, bool as_number) {
    return std::ranges::any_of(schema.inputs, [&](const Field& field) {
      return is_named(name, field) && !(as_number && field.is_categorical());
    });
  };
  if ((!columns.target.empty() && !std::ranges::equal(columns.target, schema.targets, is_named)) ||
      columns.task.value_or(schema.task) != schema.task ||
      std::ranges::any_of(columns.ignore,
                          [&](const std::string& name) { return is_input(name, false); }) ||
      std::ranges::any_of(columns.categorical,
                          [&](const std::string& name) { return is_input(name, true); })) {
    throw SettingError("a resumed model keeps its task and its columns; `weft inspect` shows them");
  }
  for (const auto& [name, text] : arguments.settings) model->set(name, text);
  return model;
}

std::unique_ptr<Model> new_model(const Arguments& arguments) {
  std::string kind = arguments.kind.empty() ? "mlp" : arguments.kind;
  Settings settings = arguments.settings;
  if (!arguments.rules_file.empty()) {
    if (kind == "mlp") kind = "rules";
    settings["rules"] = read_rules(arguments.rules_file, arguments.read.encoding) + "\n";
  }
  std::unique_ptr<Model> model = Model::make(kind, settings, arguments.columns);
  if (!arguments.start.empty()) {
    auto* lvq = dynamic_cast<Lvq*>(model.get());
    refuse_unused(lvq == nullptr, "start", "the model " + model->kind());
    refuse_unused(settings.contains("prototypes"), "prototypes", "--start");
    lvq->start_from(*Model::load(arguments.start));
  }
  return model;
}

/// For a report, the test rows become the `pictured` ones.
Scores score_test(const Arguments& arguments, const Model& model, Table& pictured) {
  ReadOptions options = model.read_options(arguments.read);
  options.labels = arguments.test_labels;
  options.ranks = nullptr;
  Table table = read_table(arguments.test, options);
  if (!arguments.report.empty()) pictured = sample_for_pictures(table);
  Scores scores = model.evaluate(std::move(table));
  print_notices(scores.notices);
  return scores;
}

}  // namespace

void train(const Arguments& arguments) {
  const bool resumes = !arguments.model_file.empty();
  const std::unique_ptr<Model> model = resumes ? model_to_resume(arguments) : new_model(arguments);
  Table table = read_table(arguments.data, model->read_options(arguments.read));
  const bool speaks = !arguments.read.ranks || arguments.read.ranks->rank() == 0;
  Table pictured = arguments.report.empty() ? Table() : sample_for_pictures(table);

  Results results{*model};
  {
    std::optional<CatchInterrupt> catching;
    if (!arguments.read.ranks) catching.emplace();
    ProgressBar bar;
    const FitControl control{[&](const Epoch& epoch) {
                               if (speaks) bar.show(epoch);
                             },
                             CatchInterrupt::flag()};
    results.fit =
        resumes ? model->resume(std::move(table), control) : model->fit(std::move(table), control);
    if (!speaks) return;
    if (!arguments.output.empty()) model->save(arguments.output);
  }
  print_notices(results.fit->train.notices);
  if (results.fit->summary.stop == Stop::interrupted) {
    print_notices(
        {arguments.output.empty()
             ? "interrupted; with -o the model would have been saved, to be resumed"
             : fmt::format("interrupted; the model is saved, and --resume {} goes on from here",
                           arguments.output)});
  }
  try {
    if (!arguments.test.empty()) results.test = score_test(arguments, *model, pictured);
  } catch (const Error&) {
    if (!arguments.json) print(arguments, results);  // The training was not in vain.
    throw;
  }
  if (!arguments.report.empty()) write_file(arguments.report, report_page(results, pictured));
  print(arguments, results);
}

}  // namespace weft::cli
