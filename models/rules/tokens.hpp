#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// The words, quoted texts, brackets and comparison signs of one line. "#" starts a comment.
class RuleTokens {
 public:
  /// `place` starts every message.
  RuleTokens(std::string_view line, std::string place);

  [[nodiscard]] bool at_end() const { return next_ == tokens_.size(); }
  /// Takes the next token if it is this keyword, in any case, or this sign.
  bool take(std::string_view keyword);
  void expect(std::string_view keyword);
  void expect_end() const;
  /// The next token, which must be a name or a value. `wanted` says what for.
  std::string word(std::string_view wanted);

  [[noreturn]] void complain(std::string_view reason) const;

 private:
  struct Token {
    std::string text;
    bool is_word;
  };

  [[noreturn]] void complain_of_missing(std::string_view wanted) const;

  std::string place_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

/// A name or value as a rule must spell it: in quotes unless it is one plain word.
std::string as_rule_word(const std::string& text);

}  // namespace weft
