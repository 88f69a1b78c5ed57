#include <fmt/ranges.h>

#include <algorithm>

#include "support.hpp"

namespace weft::test {
namespace {

/// A formula over a, b, c and d, and its truth table as 16 bits.
std::pair<std::string, unsigned> random_formula(Random& random, int depth) {
  constexpr std::array<unsigned, 4> columns{0xAAAA, 0xCCCC, 0xF0F0, 0xFF00};
  const Index choice = random.below(4);
  if (depth == 0 || random.below(5) == 0)
    return {std::string(1, "abcd"[choice]), columns.at(choice)};
  const auto [left, left_bits] = random_formula(random, depth - 1);
  if (choice == 0) return {"not " + left, ~left_bits};
  const auto [right, right_bits] = random_formula(random, depth - 1);
  const std::array bits{left_bits & right_bits, left_bits | right_bits, left_bits ^ right_bits};
  return {fmt::format("({} {} {})", left, std::array{"AND", "OR", "XOR"}.at(choice - 1), right),
          bits.at(choice - 1)};
}

Numbers truth_table(unsigned bits) {
  Numbers table(16);
  for (unsigned row = 0; row < 16; ++row) table[row] = bits >> row & 1U;
  return table;
}

TEST_CASE("any Boolean formula compiles to a threshold network") {
  Graph g;
  const std::map<std::string, Value> inputs{{"a", vector_in(g, truth_table(0xAAAA))},
                                            {"b", vector_in(g, truth_table(0xCCCC))},
                                            {"c", vector_in(g, truth_table(0xF0F0))},
                                            {"d", vector_in(g, truth_table(0xFF00))}};
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto [text, bits] = random_formula(random, 5);
    CHECK_MESSAGE(numbers_of(threshold_network(text, inputs)) == truth_table(bits),
                  fmt::format("{}", text));
  }
  CHECK(numbers_of(threshold_network("a OR NOT b AND c", inputs)) ==
        truth_table(0xAAAAU | (~0xCCCCU & 0xF0F0U)));
  check_error([&] { threshold_network("a AND (b", inputs); }, {"expected )"});
  check_error([&] { threshold_network("e", inputs); }, {"no input named \"e\""});
}

/// A loan is granted if the income is over 50 and the history is good, or if there is a house and
/// no debt.
Table loans(Index rows, std::uint64_t seed) {
  Random random(seed);
  std::string text = "income,history,house,debt,car,pet,region,loan\n";
  for (Index row = 0; row < rows; ++row) {
    const Index income = random.below(100);
    const Index history = random.below(3);
    std::array<bool, 4> has{};
    for (bool& flag : has) flag = random.below(2) == 1;
    const bool granted = (income > 50 && history == 0) || (has[0] && !has[1]);
    text +=
        fmt::format("{},{},{},r{},{}\n", income, std::array{"good", "fair", "very bad"}.at(history),
                    fmt::join(has, ","), random.below(4), granted ? "yes" : "no");
  }
  return table_from(text);
}

const char* const right_rules = R"(# Two ways to qualify.
IF solvent THEN loan = yes
IF income > 50 AND history = good THEN solvent
if House = true and not debt = true then solvent
)";

/// It takes a car to matter, and overlooks debt.
const char* const mistaken_rules = R"(IF income > 50 AND history = good THEN earns
IF house = true AND car = true THEN secure
IF earns THEN loan = yes
IF secure THEN loan = yes
)";

double accuracy_untrained(const std::string& rules, const Table& table) {
  return RuleNetwork({.rules = rules, .descent = {.epochs = 1, .rate = 1e-9}})
      .fit(table)
      .train["accuracy"];
}

TEST_CASE("rules set a network that computes them before any training") {
  CHECK(accuracy_untrained(right_rules, loans(300, 1)) == 1);
  const Table levels = table_from("x,y\n1,low\n2,low\n3,mid\n4,mid\n5,high\n6,high\n");
  CHECK(accuracy_untrained("IF x <= 2 THEN y = low\nIF x >= 5 THEN y = high", levels) == 1);
  CHECK(accuracy_untrained("IF x < 3 THEN y = low\nIF x > 4 THEN y = high", levels) == 1);
  CHECK(accuracy_untrained("IF c != \"b b\" THEN y = no",
                           table_from("c,y\na,no\nb b,yes\nc,no\n")) == 1);
}

TEST_CASE("a mistake in a rules file is reported with its line") {
  const auto refuse = [](const std::string& rules, std::initializer_list<std::string_view> words) {
    check_error([&] { RuleNetwork({.rules = "# a comment\n" + rules}).fit(loans(50, 1)); }, words);
  };
  refuse("IF income > 5 loan = yes", {"line 2", "expected THEN"});
  refuse("\nIF wage > 5 THEN loan = yes", {"line 3", "no input column \"wage\""});
  refuse("IF history = fine THEN loan = yes", {"line 2", "no value \"fine\""});
  refuse("IF history > 2 THEN loan = yes", {"line 2", "categories"});
  refuse("IF a THEN loan = yes\nIF b THEN a\nIF a THEN b",
         {"line 4", "cycle", "a needs b needs a"});
  refuse("IF a THEN loan = yes", {"line 2", "no rule concludes \"a\""});
  refuse("IF income > 5 THEN rich", {"line 2", "uses \"rich\""});
}

TEST_CASE("the weighted rules reproduce the network's output") {
  const Table table = loans(200, 1);
  for (const std::unique_ptr<Model>& model :
       {Model::make("rules", {{"rules", right_rules}}), Model::make("linear")}) {
    model->fit(table);
    Notices notices;
    const Value x = Graph().input("x", {batch, model->schema().width()});
    const Program by_rules = compile({x}, {softmax(extract_rules(*model).logits(x))});
    CHECK(gap(by_rules({encode(model->schema(), table, Targets::unused, notices).x})[0],
              model->probabilities(table)) < 1e-5);
  }
}

TEST_CASE("mistaken rules still beat a random start on few rows, and data corrects them") {
  const Table unseen = loans(2000, 99);
  double from_rules = 0;
  double from_random = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    for (const RuleStart start : {RuleStart::rules, RuleStart::random}) {
      RuleNetwork network({.rules = mistaken_rules, .init = start, .seed = seed});
      network.fit(loans(40, seed));
      (start == RuleStart::rules ? from_rules : from_random) +=
          network.evaluate(unseen)["accuracy"] / 8;
    }
  }
  CHECK(from_rules > from_random + 0.03);
  CHECK(from_rules > accuracy_untrained(mistaken_rules, unseen) + 0.03);

  RuleNetwork network({.rules = mistaken_rules});
  network.fit(loans(400, 1));
  Notices notices;
  const ShortRules rules = shorten(network.weighted_rules(),
                                   encode(network.schema(), unseen, Targets::unused, notices).x);
  INFO(to_string(rules));
  MOfN secure = *std::ranges::find(rules.rules, "secure", &MOfN::conclusion);
  std::ranges::sort(secure.conditions);
  CHECK(secure.conditions == std::vector<std::string>{"debt = false", "house = true"});
  CHECK(secure.needed == 2);
  CHECK(rules.agreement > 0.98);
}

TEST_CASE("many alternatives that all fail do not add up to a conclusion") {
  std::string rules;
  for (int i = 0; i < 200; ++i) rules += fmt::format("IF a > {} THEN class = c1\n", 100 + i);
  RuleNetwork model({.rules = rules, .descent = {.epochs = 1, .rate = 1e-9}});
  const Table table = blobs(20, 2, 1);
  model.fit(table);
  CHECK(model.probabilities(table).at(0) > 0.9);
}

}  // namespace
}  // namespace weft::test
