#include "arguments.hpp"

#include <weft/io/words.hpp>
#include <weft/models/selection/catalog.hpp>

#include <CLI/CLI.hpp>

#include "learner_flags.hpp"

namespace weft::cli {
namespace {

/// Only the table can tell whether a comma is within a column's name, so these lists stay uncut.
CLI::Option* add_names(CLI::App& command, const std::string& name, std::vector<std::string>& lists,
                       const std::string& help) {
  const auto append = [&lists](const std::vector<std::string>& texts) {
    std::ranges::copy(texts, std::back_inserter(lists));
  };
  return command.add_option_function<std::vector<std::string>>(name, append, help)
      ->allow_extra_args(false)
      ->option_text("A,B")
      ->group("Columns");
}

std::vector<std::string> cut_at_commas(const std::vector<std::string>& lists) {
  return split(joined(lists, ","), ',');
}

/// CLI11 would read 012 as octal, so numbers are read as the models' settings are.
template <class Member, class T>
CLI::Option* add_number(CLI::App& command, const std::string& name, Member& member,
                        const detail::Syntax<T>& syntax, const std::string& help) {
  const auto store = [name, &member, syntax](const std::string& text) {
    T number{};
    Setting(name, number, syntax).set(text);
    member = static_cast<Member>(number);
  };
  return command.add_option_function<std::string>("--" + name, store, help)
      ->option_text(syntax.placeholder);
}

void add_data(CLI::App& command, Arguments& to) {
  ReadOptions& read = to.read;
  const std::string group = "Reading";
  command
      .add_option("DATA", to.data,
                  "CSV, TSV, spaced columns, ARFF, libsvm, SOM_PAK, IDX or .npy, gzipped or not; - "
                  "is standard input")
      ->required()
      ->option_text(" ");
  command.add_option("--encoding", read.encoding, "Such as windows-1252 or utf-16 (UTF-8)")
      ->option_text("NAME")
      ->group(group);
  command
      .add_flag_callback(
          "--no-header", [&] { read.header = false; },
          "The first row is data; the columns are x1, x2, ...")
      ->group(group);
  command
      .add_flag_callback(
          "--header", [&] { read.header = true; },
          "The first row is names, even if it looks like data")
      ->excludes("--no-header")
      ->group(group);
  command
      .add_option_function<std::string>(
          "--decimal",
          [&](const std::string& mark) { read.decimal_mark = mark == "comma" ? ',' : '.'; },
          "point or comma, where the numbers do not show which")
      ->check(CLI::IsMember({"point", "comma"}))
      ->option_text("MARK")
      ->group(group);
  const auto set_separator = [&](const std::string& text) {
    Index position = 0;
    Setting("separator", position,
            detail::position_among({"comma", "semicolon", "tab", "bar", "space", "none"}))
        .set(text);
    read.separator = std::array{',', ';', '\t', '|', ' ', no_separator}.at(position);
  };
  command
      .add_option_function<std::string>(
          "--separator", set_separator,
          "comma, semicolon, tab, bar, space or none, where the rows do not show which")
      ->option_text("NAME")
      ->group(group);
  command
      .add_flag("--multiline", read.multiline, "A quoted cell may span lines that look like rows")
      ->group(group);
  add_names(command, "--missing", read.missing,
            "Further marks of a missing value, such as -200 or unknown")
      ->group(group);
  add_names(command, "--literal", read.literal, "Texts such as NA or Total that are plain values")
      ->group(group);
  command.add_option("--labels", read.labels, "The labels of IDX or .npy data")
      ->option_text("FILE")
      ->group(group);
  add_number(command, "threads", to.threads, whole_number(1, 1024),
             "All cores by default; the result is the same");
}

void add_columns(CLI::App& command, Arguments& to) {
  add_names(command, "--target", to.columns.target, "What to predict (the last column)");
  add_names(command, "--ignore", to.columns.ignore, "Columns to leave out");
  add_names(command, "--use", to.columns.use,
            "Columns to learn from although they look like row numbers or identifiers");
  add_names(command, "--categorical", to.columns.categorical,
            "Columns whose values are names, even if they look like numbers");
  command
      .add_option_function<std::string>(
          "--task",
          [&](const std::string& task) {
            to.columns.task = task == "classify" ? Task::classify : Task::regress;
          },
          "classify or regress; by default the target shows which")
      ->check(CLI::IsMember({"classify", "regress"}))
      ->option_text("TASK")
      ->group("Columns");
}

void add_settings(CLI::App& command, Arguments& to) {
  command.add_option("--model", to.kind, joined(model_kinds(), ", "))->option_text("KIND");
  for (const auto& [name, placeholder, help, group] : learner_flags()) {
    const auto store = [&to, key = name](const std::string& text) { to.settings[key] = text; };
    command.add_option_function<std::string>("--" + name, store, help)
        ->option_text(placeholder)
        ->group(group);
  }
}

CLI::App& add_command(CLI::App& app, Arguments& to, const std::string& name,
                      const std::string& purpose, const std::string& examples) {
  return *app.add_subcommand(name, purpose)
              ->footer("Examples:\n" + examples)
              ->callback([&to, name] { to.command = name; });
}

void add_model_file(CLI::App& command, Arguments& to) {
  command.add_option("MODEL", to.model_file, "A file that `weft train -o` wrote")
      ->required()
      ->option_text(" ");
}

void add_json(CLI::App& command, Arguments& to) {
  command.add_flag("--json", to.json, "Print one JSON object");
}

void add_report(CLI::App& command, Arguments& to) {
  command.add_option("--report", to.report, "Write a page of pictures")->option_text("FILE.html");
}

void add_compare(CLI::App& app, Arguments& to) {
  CLI::App& command =
      add_command(app, to, "compare", "Rank models by cross-validation",
                  "  weft compare loans.csv -o best.weft\n"
                  "  weft compare loans.csv --model linear --model 'mlp --hidden 16'");
  add_number(command, "folds", to.compare.folds, whole_number(2, 1000),
             "Parts of the rows, each held out in turn (5)");
  command
      .add_option("--model", to.candidates,
                  "A model and its options, in place of the usual ones; repeat it")
      ->allow_extra_args(false)
      ->option_text("TEXT");
  add_number(command, "seed", to.compare.seed, whole_number(0, std::numeric_limits<Index>::max()),
             "Sets the folds and every model (0)");
  command.add_option("-o,--output", to.output, "Save the winner, trained on all rows")
      ->option_text("MODEL");
  add_report(command, to);
  add_json(command, to);
  add_data(command, to);
  add_columns(command, to);
}

void add_forecast(CLI::App& app, Arguments& to) {
  CLI::App& command = add_command(
      app, to, "forecast", "Forecast a series",
      "  weft forecast sales.csv --column units --holdout 24 --horizon 12\n"
      "  weft forecast prices.csv --column close --window signs --tick 0.5 --model svm");
  ForecastOptions& options = to.forecast;
  command
      .add_option("--column", to.series.column, "The series (the last column that holds no times)")
      ->option_text("COLUMN");
  command
      .add_option("--time", to.series.time,
                  "What orders it (dates, or a year and its parts), or none")
      ->option_text("A,B");
  command.add_flag("--allow-gaps", to.series.allow_gaps,
                   "Take unevenly spaced values as consecutive");
  add_number(command, "lags", options.lags, whole_number(1, 10'000),
             "The steps that a prediction looks back (12)");
  add_number(command, "holdout", options.holdout, whole_number(0),
             "Only score on the last N values (0)");
  add_number(command, "horizon", options.horizon, whole_number(0, 100'000),
             "The steps to forecast after the end (1)");
  add_number(command, "tick", options.tick, real_number(0),
             "Keep a value only once it has moved by more than this");
  const auto set_window = [&](const std::string& text) {
    Setting("window", options.window, one_of<Window>({"values", "changes", "signs"})).set(text);
  };
  command
      .add_option_function<std::string>("--window", set_window,
                                        "values, changes or signs; chosen by default")
      ->option_text("OF");
  add_report(command, to);
  add_json(command, to);
  add_data(command, to);
  add_settings(command, to);
}

void add_commands(CLI::App& app, Arguments& to) {
  CLI::App& train =
      add_command(app, to, "train", "Train a model on a table",
                  "  weft train loans.csv -o loans.weft\n"
                  "  weft train loans.csv --model linear --target repaid --test later.csv\n"
                  "  weft train loans.csv --resume loans.weft --epochs 200 -o loans.weft");
  train.add_option("-o,--output", to.output, "Save the model")->option_text("MODEL");
  train.add_option("--test", to.test, "Score the model on other rows too")->option_text("DATA");
  train.add_option("--resume", to.model_file, "Go on training a saved model")->option_text("MODEL");
  add_report(train, to);
  add_json(train, to);
  add_data(train, to);
  train.add_option("--test-labels", to.test_labels, "The labels of --test")
      ->needs("--test")
      ->option_text("FILE")
      ->group("Reading");
  add_columns(train, to);
  add_settings(train, to);
  train
      .add_option("--rules", to.rules_file,
                  "IF-THEN rules that set a network's units and first weights")
      ->option_text("FILE")
      ->excludes("--resume")
      ->group("rules");
  train.add_option("--start", to.start, "Start from the units of a trained som")
      ->option_text("MODEL")
      ->excludes("--resume")
      ->group("lvq");

  CLI::App& predict = add_command(app, to, "predict", "Write a model's predictions as CSV",
                                  "  weft predict loans.weft new.csv -o answers.csv");
  add_model_file(predict, to);
  add_data(predict, to);
  predict.add_option("-o,--output", to.output, "Write to a file instead of standard output")
      ->option_text("FILE");
  predict.add_flag("--exact-text", to.exact_text,
                   "Put no apostrophe before text that a spreadsheet would run");
  predict.add_flag("--details", to.details, "Add what else the model can tell of each row");

  CLI::App& eval =
      add_command(app, to, "eval", "Score a model on a table", "  weft eval loans.weft later.csv");
  add_model_file(eval, to);
  add_data(eval, to);
  add_report(eval, to);
  add_json(eval, to);

  CLI::App& inspect =
      add_command(app, to, "inspect", "Show what a model is and what it has learned",
                  "  weft inspect loans.weft");
  add_model_file(inspect, to);
  add_json(inspect, to);
  inspect.add_flag("--rules", to.as_rules, "Show a neuron or a rule network as rules")
      ->excludes("--json");
  inspect.add_option("--test", to.test, "Rows to measure the short rules on")
      ->needs("--rules")
      ->option_text("DATA");
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words, bool speaks) {
  Arguments arguments;
  CLI::App app("Trains Weft's built-in learners on tables.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1);
  add_commands(app, arguments);
  add_compare(app, arguments);
  add_forecast(app, arguments);
  CLI::App& to_onnx = add_command(app, arguments, "export", "Write a model as ONNX",
                                  "  weft export loans.weft -o loans.onnx");
  add_model_file(to_onnx, arguments);
  to_onnx.add_option("-o,--output", arguments.output, "The file to write")
      ->required()
      ->option_text("FILE.onnx");
  app.footer(
      "Examples:\n  weft train loans.csv -o loans.weft\n  weft predict loans.weft new.csv\n"
      "  weft train --help");
  // An unset shell variable must not pass for an option that was left out.
  for (int i = 1; i < count; ++i) {
    if (*words[i] == '\0')
      throw SettingError(fmt::format("the argument after {} is empty", in_quotes(words[i - 1])));
  }
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    if (speaks) app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw SettingError(fmt::format("{}; see --help", error.what()));
  }
  if (arguments.command.empty()) throw SettingError("name a command.\n" + app.help());
  arguments.read.missing = cut_at_commas(arguments.read.missing);
  arguments.read.literal = cut_at_commas(arguments.read.literal);
  return arguments;
}

}  // namespace weft::cli
