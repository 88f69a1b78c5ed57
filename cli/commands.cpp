#include "commands.hpp"

#include <weft/io/output_file.hpp>
#include <weft/io/text/words.hpp>
#include <weft/io/write_table.hpp>
#include <weft/models/models.hpp>

#include <algorithm>
#include <filesystem>

#include "results.hpp"
#include "terminal.hpp"

namespace weft::cli {
namespace {

/// Refuses an output that would replace an input, and tries it now rather than after the work.
void check_output(const std::string& output, const std::vector<std::string>& inputs) {
  if (output.empty() || output == "-") return;
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, absent) &&
        std::filesystem::is_regular_file(output)) {
      throw SettingError(
          fmt::format("{} is also an input, and would be lost; write to another file", output));
    }
  }
  if (!std::filesystem::is_fifo(output)) OutputFile{output};
}

void print(const Arguments& arguments, const Results& results) {
  if (results.test) print_notices(results.test->notices);
  print_result(arguments.json ? as_json(results) : as_text(results));
}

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
    lvq->start_from(*Model::load(arguments.start));
  }
  return model;
}

void train(const Arguments& arguments) {
  if (arguments.output == "-")
    throw SettingError("a model cannot go to standard output; name a file");
  if (arguments.data == "-" && arguments.test == "-")
    throw SettingError("only one table can come from standard input");
  check_output(arguments.output, {arguments.data, arguments.test, arguments.read.labels,
                                  arguments.test_labels, arguments.start, arguments.rules_file});
  const bool resumes = !arguments.model_file.empty();
  const std::unique_ptr<Model> model = resumes ? model_to_resume(arguments) : new_model(arguments);
  if (!arguments.test.empty() && arguments.test != "-" &&
      !std::filesystem::exists(arguments.test)) {
    fail("cannot open {}: there is no such file", arguments.test);
  }
  Table table = read_table(arguments.data, model->read_options(arguments.read));

  Results results{*model};
  {
    const CatchInterrupt catching;
    ProgressBar bar;
    const FitControl control{[&](const Epoch& epoch) { bar.show(epoch); }, CatchInterrupt::flag()};
    results.fit =
        resumes ? model->resume(std::move(table), control) : model->fit(std::move(table), control);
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
  if (!arguments.test.empty()) {
    ReadOptions options = model->read_options(arguments.read);
    options.labels = arguments.test_labels;
    results.test = model->evaluate(read_table(arguments.test, options));
  }
  print(arguments, results);
}

void predict(const Arguments& arguments) {
  check_output(arguments.output, {arguments.model_file, arguments.data, arguments.read.labels});
  const std::unique_ptr<Model> model = Model::load(arguments.model_file);
  const Table predictions = model->predict(
      read_table(arguments.data, model->read_options(arguments.read)), arguments.details);
  print_notices(predictions.notices);
  write_csv(arguments.output.empty() ? "-" : arguments.output, predictions);
}

void evaluate(const Arguments& arguments) {
  const std::unique_ptr<Model> model = Model::load(arguments.model_file);
  print(arguments,
        {.model = *model,
         .test = model->evaluate(read_table(arguments.data, model->read_options(arguments.read)))});
}

void inspect(const Arguments& arguments) {
  const std::unique_ptr<Model> model = Model::load(arguments.model_file);
  if (!arguments.as_rules) return print(arguments, {*model});
  const WeightedRules weighted = extract_rules(*model);
  Notices notices;
  const bool has_rows = !arguments.test.empty();
  const Tensor rows =
      has_rows ? encode(model->schema(), read_table(arguments.test, model->read_options()),
                        Targets::unused, notices)
                     .x
               : rows_like_training(model->schema(), 5000);
  const ShortRules shorter = shorten(weighted, rows);
  print_notices(notices);
  print_result(fmt::format(
      "weighted rules\nAdd a conclusion's weights to get its net. As a condition of another, it "
      "gives that one's\n"
      "weight times tanh(net / 2). The class with the largest net wins; one without rules has "
      "0.\n\n{}\n"
      "M-of-N rules, which agree with the model on {:.1f}% of {}\n{}",
      to_string(weighted), 100 * shorter.agreement,
      has_rows ? "the rows" : "random rows drawn like the training columns", to_string(shorter)));
}

}  // namespace

void run_command(const Arguments& arguments) {
  const std::map<std::string, void (*)(const Arguments&)> commands{
      {"train", train}, {"predict", predict}, {"eval", evaluate}, {"inspect", inspect}};
  commands.at(arguments.command)(arguments);
}

}  // namespace weft::cli
