#include <weft/graph/call_site.hpp>
#include <weft/io/words.hpp>
#include <weft/models/neurons/neuron_rules.hpp>
#include <weft/models/rules/logic.hpp>
#include <weft/models/rules/tokens.hpp>

namespace weft {
namespace {

constexpr int max_depth = 200;

/// At least `count` of the inputs.
Value at_least(std::size_t count, const std::vector<Value>& inputs) {
  return inputs.size() == 1
             ? inputs[0]
             : threshold_unit(inputs, std::vector(inputs.size(), 1.0), static_cast<double>(count));
}

class Parser {
 public:
  Parser(std::string_view formula, const std::map<std::string, Value>& inputs)
      : tokens_(formula, "the formula"), inputs_(inputs) {}

  Value whole() {
    Value result = disjunction(0);
    tokens_.expect_end();
    return result;
  }

 private:
  Value disjunction(int depth) {
    std::vector<Value> terms{parity(depth)};
    while (tokens_.take("OR")) terms.push_back(parity(depth));
    return at_least(1, terms);
  }

  /// No one unit computes XOR; a second cancels the case of both.
  Value parity(int depth) {
    Value result = conjunction(depth);
    while (tokens_.take("XOR")) {
      const Value other = conjunction(depth);
      result = threshold_unit({result, other, at_least(2, {result, other})}, {1, 1, -2}, 1);
    }
    return result;
  }

  Value conjunction(int depth) {
    std::vector<Value> terms{literal(depth)};
    while (tokens_.take("AND")) terms.push_back(literal(depth));
    return at_least(terms.size(), terms);
  }

  Value literal(int depth) {
    if (depth > max_depth)
      tokens_.complain(fmt::format("it is nested past the limit of {} levels", max_depth));
    if (tokens_.take("NOT")) return threshold_unit({literal(depth + 1)}, {-1}, 0);
    if (tokens_.take("(")) {
      Value inner = disjunction(depth + 1);
      tokens_.expect(")");
      return inner;
    }
    const std::string name = tokens_.word("a name");
    if (!inputs_.contains(name))
      tokens_.complain(fmt::format("there is no input named {}", in_quotes(name)));
    return inputs_.at(name);
  }

  RuleTokens tokens_;
  const std::map<std::string, Value>& inputs_;
};

}  // namespace

Value threshold_network(std::string_view formula, const std::map<std::string, Value>& inputs,
                        std::source_location place) {
  const CallSite site(place);
  return Parser(formula, inputs).whole();
}

}  // namespace weft
