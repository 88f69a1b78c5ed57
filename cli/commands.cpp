#include "commands.hpp"

#include <weft/io/tables/write_table.hpp>
#include <weft/io/words.hpp>
#include <weft/models/report/pages.hpp>
#include <weft/models/rules/extract.hpp>

#include <algorithm>

namespace weft::cli {
namespace {

void predict(const Arguments& arguments) {
  const std::unique_ptr<Model> model = Model::load(arguments.model_file);
  ReadOptions read = model->read_options(arguments.read);
  read.keeps_empty_rows = true;
  const Table predictions = model->predict(read_table(arguments.data, read), arguments.details);
  print_notices(predictions.notices);
  const std::string path = arguments.output.empty() ? "-" : arguments.output;
  write_unbroken(path,
                 [&] { print_notices(write_csv(path, predictions, {arguments.exact_text})); });
}

void evaluate(const Arguments& arguments) {
  const std::unique_ptr<Model> model = Model::load(arguments.model_file);
  Table table = read_table(arguments.data, model->read_options(arguments.read));
  const Table pictured = arguments.report.empty() ? Table() : sample_for_pictures(table);
  const Results results{.model = *model, .test = model->evaluate(std::move(table))};
  print_notices(results.test->notices);
  then_print(arguments, results, [&] {
    if (!arguments.report.empty()) write_output(arguments.report, report_page(results, pictured));
  });
}

void inspect(const Arguments& arguments) {
  const std::unique_ptr<Model> model = Model::load(arguments.model_file);
  if (!arguments.as_rules) return print(arguments, Results{*model});
  const WeightedRules weighted = extract_rules(*model);
  Notices notices;
  const bool has_rows = !arguments.test.empty();
  const Tensor rows =
      has_rows
          ? encode(model->schema(), read_table(arguments.test, model->read_options()),
                   Targets::unused, notices)
                .x
          : rows_like_training(model->schema(),
                               std::clamp<Index>(5'000'000 / model->schema().width(), 200, 5000));
  const ShortRules shorter = shorten(weighted, rows);
  print_notices(notices);
  print_result(as_text(weighted, shorter,
                       has_rows ? "the rows" : "random rows drawn like the training columns"));
}

/// From "mlp --hidden 16".
Candidate parse_candidate(const std::string& text) {
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  Candidate candidate{words.empty() ? "" : words[0]};
  for (std::size_t i = 1; i < words.size(); i += 2) {
    if (!words[i].starts_with("--") || i + 1 == words.size()) {
      throw SettingError(
          fmt::format("--model takes a kind and its options, such as 'mlp --hidden 16', not {}",
                      in_quotes(text)));
    }
    candidate.settings[words[i].substr(2)] = words[i + 1];
  }
  return candidate;
}

void save_winner(const Arguments& arguments, const Comparison& comparison, Table table) {
  const std::unique_ptr<Model> winner = comparison.winner(arguments.columns);
  const HeldSignals held;
  if (winner->fit(std::move(table), {.interrupt = HeldSignals::flag()}).summary.stop ==
      Stop::interrupted)
    throw Interrupted(fmt::format("interrupted while the winner was trained; {} is not written",
                                  arguments.output));
  write_unbroken(arguments.output, [&] { winner->save(arguments.output); });
  print_notices({fmt::format("{} is trained on all rows and saved as {}",
                             comparison.standings[0].candidate.name(), arguments.output)});
}

void compare_models(const Arguments& arguments) {
  CompareOptions options = arguments.compare;
  for (const std::string& text : arguments.candidates)
    options.candidates.push_back(parse_candidate(text));
  ReadOptions read = arguments.read;
  read.categorical = arguments.columns.categorical;
  Table table = read_table(arguments.data, read);
  const Comparison comparison = [&] {
    ProgressBar bar;
    return compare(table, arguments.columns, options, [&](const Epoch& epoch) { bar.show(epoch); });
  }();
  print_notices(comparison.notices);
  then_print(arguments, comparison, [&] {
    if (!arguments.output.empty()) save_winner(arguments, comparison, std::move(table));
    if (!arguments.report.empty()) write_output(arguments.report, report_page(comparison));
  });
}

void forecast_series(const Arguments& arguments) {
  ForecastOptions options = arguments.forecast;
  options.model = arguments.kind;
  options.settings = arguments.settings;
  SeriesOptions columns = arguments.series;
  columns.allow_gaps = columns.allow_gaps || options.tick;
  ReadOptions read = arguments.read;
  read.keeps_varied_text = true;
  const Forecast result = forecast(read_series(read_table(arguments.data, read), columns), options);
  print_notices(result.series.notices);
  print_notices(result.fit.train.notices);
  then_print(arguments, result, [&] {
    if (!arguments.report.empty()) write_output(arguments.report, report_page(result));
  });
}

}  // namespace

void run_command(const Arguments& arguments) {
  const std::map<std::string, void (*)(const Arguments&)> commands{
      {"train", train},     {"predict", predict},        {"eval", evaluate},
      {"inspect", inspect}, {"compare", compare_models}, {"forecast", forecast_series}};
  commands.at(arguments.command)(arguments);
}

}  // namespace weft::cli
