// Every model gives a sound result or a clear error, whatever it is asked.

#include <weft/models/selection/catalog.hpp>

#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

std::string rows_of(const std::string& header, int count,
                    const std::function<std::string(int)>& row) {
  std::string text = header + "\n";
  for (int i = 0; i < count; ++i) text += row(i) + "\n";
  return text;
}

/// Small and short, so that the tests are quick.
Settings brief(const std::string& kind) {
  const Settings wanted{{"epochs", "2"}, {"restarts", "1"},
                        {"units", "50"}, {"hidden", "8"},
                        {"grid", "3x2"}, {"rules", "IF x1 > 0.5 THEN label = 1"}};
  const Settings known = Model::make(kind)->settings();
  Settings settings;
  std::ranges::copy_if(wanted, std::inserter(settings, settings.end()),
                       [&](const auto& entry) { return known.contains(entry.first); });
  return settings;
}

/// The message of its refusal, or nothing if it gave a sound model.
std::string fit_or_refuse(const std::string& kind, const Settings& settings, const Table& table) {
  try {
    const std::unique_ptr<Model> model = Model::make(kind, settings, {.target = {"label"}});
    for (const auto& [name, value] : model->fit(table).train.metrics)
      CHECK_MESSAGE(std::isfinite(value), fmt::format("{}", name));
    const Folder folder;
    model->save(folder.path("model"));
    const Column answers = Model::load(folder.path("model"))->predict(table)["prediction"];
    for (Index row = 0; row < table.rows(); ++row) REQUIRE(!answers.is_missing(row));
    CHECK(model->describe().find("nan") == std::string::npos);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST_CASE("awkward tables") {
  struct Case {
    const char* name;
    Table table;
    /// What a refusal must mention. Without any, none is allowed.
    std::vector<std::string> excuses;
  };
  const auto made = [](const std::function<std::string(int)>& row) {
    return table_from(rows_of("x1,x2,label", 30, row));
  };
  std::vector<std::int32_t> many(2000);
  for (std::int32_t i = 0; i < 2000; ++i) many[i] = i / 2;
  Table classes = to_table(random_tensor({2000, 2}, 1), Tensor::from(many, {2000}));
  classes.columns.back() = classes["label"].as_text();
  const std::vector<Case> cases{
      {"one row", table_from("x1,label\n1,1\n"), {"nothing to learn"}},
      {"two rows", table_from("x1,label\n0,0\n1,1\n"), {}},
      {"one class", made([](int i) { return fmt::format("{},2,1", i); }), {"nothing to learn"}},
      {"one column", table_from("label\n0\n1\n"), {"no column to learn from"}},
      {"all constant", made([](int i) { return fmt::format("1,2,{}", i % 2); }), {}},
      {"all missing",
       made([](int i) { return fmt::format(",,{}", i % 2); }),
       {"no column to learn from"}},
      {"duplicates", made([](int i) { return fmt::format("{0},{0},{1}", i % 2, i % 3 / 2); }), {}},
      {"1e30",
       made([](int i) { return fmt::format("{},{}e-30,{}", i == 3 ? "1e30" : "1", i, i % 2); }),
       {}},
      {"huge numbers as targets",
       made([](int i) { return fmt::format("{0},1,{0}.5e30", i); }),
       {"can only classify"}},
      {"5,000 columns", to_table(random_tensor({12, 5000}, 1), random_labels(12, 2, 2)), {}},
      {"1,000 classes", classes, {"at most 256"}}};
  for (const Case& awkward : cases) {
    for (const std::string& kind : model_kinds()) {
      if (kind == "rules" && awkward.table.columns.size() + awkward.table.rows() > 1000)
        continue;  // Sound, but slow.
      const std::string refusal = fit_or_refuse(kind, brief(kind), awkward.table);
      const bool excused = std::ranges::any_of(awkward.excuses, [&](const std::string& words) {
        return refusal.find(words) != std::string::npos;
      });
      CHECK_MESSAGE((refusal.empty() || excused),
                    fmt::format("{} on {}: {}", kind, awkward.name, refusal));
    }
  }
}

TEST_CASE("absurd options are refused by name, or do no harm") {
  const Table table = to_table(random_tensor({30, 2}, 1), random_labels(30, 2, 2));
  for (const std::string& kind : model_kinds()) {
    const std::unique_ptr<Model> model = Model::make(kind);
    for (const Setting& setting : model->setting_table()) {
      const std::string& name = setting.name();
      for (const char* value :
           {"-1", "0", "1e300", "nan", "", "1000000000", "99999999999999999999"}) {
        if (name == "epochs" && value == std::string("1000000000"))
          continue;  // That is just a long run.
        Settings settings = brief(kind);
        settings[name] = value;
        const std::string refusal = fit_or_refuse(kind, settings, table);
        const std::string field = setting.field();
        const std::string member = field.substr(field.find_last_of(".:") + 1);
        const bool clear = refusal.empty() || refusal.find(member) != std::string::npos;
        CHECK_MESSAGE(clear, fmt::format("{} --{} {}: {}", kind, name, value, refusal));
      }
    }
  }
}

}  // namespace
}  // namespace weft::test
