#include <weft/io/text/names.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/prototypes/lvq.hpp>
#include <weft/models/report/pages.hpp>
#include <weft/models/rules/rule_network.hpp>

#include <algorithm>
#include <numeric>

#include "commands.hpp"

namespace weft::cli {
namespace {

/// For each name in `lists`, the position of its field, or -1.
std::vector<Index> positions_of(const std::vector<std::string>& lists,
                                const std::vector<Field>& fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &Field::name);
  const NameFinder finder(names);
  std::vector<Index> positions;
  for (const std::string& name : finder.names_in(lists)) {
    const std::optional<std::size_t> position = finder.find(name);
    positions.push_back(position ? static_cast<Index>(*position) : -1);
  }
  return positions;
}

/// Whether the options ask for nothing other than what a trained model has.
bool suits(const DataOptions& columns, const Schema& schema) {
  std::vector<Index> all_targets(schema.targets.size());
  std::iota(all_targets.begin(), all_targets.end(), 0);
  const auto is_input = [](Index position) { return position >= 0; };
  const auto is_number = [&](Index position) {
    return position >= 0 && !schema.inputs[position].is_categorical();
  };
  return (columns.target.empty() || positions_of(columns.target, schema.targets) == all_targets) &&
         columns.task.value_or(schema.task) == schema.task &&
         std::ranges::none_of(positions_of(columns.ignore, schema.inputs), is_input) &&
         std::ranges::all_of(positions_of(columns.use, schema.inputs), is_input) &&
         std::ranges::none_of(positions_of(columns.categorical, schema.inputs), is_number);
}

std::unique_ptr<Model> model_to_resume(const Arguments& arguments) {
  std::unique_ptr<Model> model = Model::load(arguments.model_file);
  if (!arguments.kind.empty() && arguments.kind != model->kind()) {
    throw SettingError(fmt::format("{} holds a model of kind {}, not {}", arguments.model_file,
                                   model->kind(), arguments.kind));
  }
  if (!suits(arguments.columns, model->schema())) {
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

/// A model that has not seen every row once is worth saving only where it replaces no other.
void require_something_learned(const Arguments& arguments, const Summary& summary) {
  if (summary.stop != Stop::interrupted || summary.epochs() > 0) return;
  std::error_code unknown;
  const bool replaces =
      std::filesystem::is_regular_file(arguments.output, unknown) &&
      !std::filesystem::equivalent(arguments.output, arguments.model_file, unknown);
  if (summary.partial_steps > 0 && !replaces) return;
  throw Interrupted(fmt::format("interrupted before there was a model to keep{}",
                                replaces ? "; " + arguments.output + " stays as it was" : ""));
}

void tell_of_interruption(const Arguments& arguments) {
  print_notices(
      {arguments.output.empty()
           ? "interrupted; with -o the model would have been saved, to be resumed"
           : fmt::format("interrupted; the model is saved, and --resume {} goes on from here",
                         arguments.output)});
}

}  // namespace

void train(const Arguments& arguments) {
  const bool resumes = !arguments.model_file.empty();
  if (arguments.read.ranks) {
    const auto given = [](const std::string& path) { return path.empty() ? "without" : "with"; };
    arguments.read.ranks->require_same(
        "the options", fmt::format("{} -o\n{} --test\n{} --report", given(arguments.output),
                                   given(arguments.test), given(arguments.report)));
  }
  const std::unique_ptr<Model> model = resumes ? model_to_resume(arguments) : new_model(arguments);
  Table table = read_table(arguments.data, model->read_options(arguments.read));
  const bool speaks = !arguments.read.ranks || arguments.read.ranks->rank() == 0;
  Table pictured = arguments.report.empty() ? Table() : sample_for_pictures(table);

  std::optional<HeldSignals> held;
  if (!arguments.read.ranks) held.emplace();
  Results results{*model};
  {
    ProgressBar bar;
    const FitControl control{[&](const Epoch& epoch) {
                               if (epoch.phase.empty()) HeldSignals::note_work_to_keep();
                               if (speaks) bar.show(epoch);
                             },
                             HeldSignals::flag()};
    results.fit =
        resumes ? model->resume(std::move(table), control) : model->fit(std::move(table), control);
  }
  if (!speaks) return;
  require_something_learned(arguments, results.fit->summary);
  if (!arguments.output.empty())
    write_unbroken(arguments.output, [&] { model->save(arguments.output); });
  held.reset();

  print_notices(results.fit->train.notices);
  if (results.fit->summary.stop == Stop::interrupted) tell_of_interruption(arguments);
  then_print(arguments, results, [&] {
    if (!arguments.test.empty()) results.test = score_test(arguments, *model, pictured);
    if (!arguments.report.empty()) write_output(arguments.report, report_page(results, pictured));
  });
}

}  // namespace weft::cli
