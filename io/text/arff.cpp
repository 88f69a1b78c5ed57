#include <weft/io/tables/shards.hpp>
#include <weft/io/text/arff.hpp>
#include <weft/io/text/dates.hpp>
#include <weft/io/text/scan.hpp>
#include <weft/io/text/table_builder.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>

#include <utf8proc.h>

#include <array>
#include <charconv>
#include <set>

namespace weft {
namespace {

/// The words, quoted texts and braces of one line. Commas and spaces only separate them.
class Tokens {
 public:
  Tokens(const Lines& lines, std::string_view line) : lines_(lines), rest_(line) {}

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t,"), rest_.size()));
    return rest_.empty() || rest_[0] == '%';
  }

  bool take(char brace) { return !at_end() && take_prefix(rest_, {&brace, 1}); }

  std::string word(std::string_view wanted) {
    if (at_end() || rest_[0] == '{' || rest_[0] == '}')
      complain(fmt::format("{} is missing", wanted));
    if (rest_[0] == '\'' || rest_[0] == '"') return quoted_text();
    const std::string_view text = rest_.substr(0, rest_.find_first_of(" \t,{}%"));
    rest_.remove_prefix(text.size());
    return std::string(text);
  }

  /// Only a bare ? is missing; in quotes it is a text.
  std::optional<std::string> value() {
    const bool may_be_missing = !at_end() && rest_[0] == '?';
    std::string text = word("a value");
    return may_be_missing && text == "?" ? std::nullopt : std::optional(std::move(text));
  }

  [[noreturn]] void complain(std::string_view reason) const {
    fail("{}: {}", lines_.place(lines_.number()), reason);
  }

 private:
  std::string quoted_text() {
    const char quote = take_byte();
    std::string text;
    for (char c = take_byte(); c != quote; c = take_byte())
      text += c == '\\' ? take_escaped() : std::string(1, c);
    return text;
  }

  char take_byte() {
    if (rest_.empty()) complain("a quote is never closed");
    lines_.require_text(rest_.substr(0, 1));
    return std::exchange(rest_, rest_.substr(1))[0];
  }

  /// As Java's StreamTokenizer has them: C's letters, or a character's number in octal.
  std::string take_escaped() {
    const std::string_view octal = rest_.substr(0, rest_ >= "4" ? 2 : 3);
    unsigned code = 0;
    if (const auto [end, error] = std::from_chars(octal.begin(), octal.end(), code, 8);
        error == std::errc()) {
      rest_.remove_prefix(end - octal.begin());
      std::array<utf8proc_uint8_t, 4> bytes{};
      return {bytes.data(), bytes.data() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(code),
                                                                bytes.data())};
    }
    const char c = take_byte();
    const std::size_t control = std::string_view("abfnrtv").find(c);
    return {control == std::string_view::npos ? c : std::string_view("\a\b\f\n\r\t\v")[control]};
  }

  const Lines& lines_;
  std::string_view rest_;
};

class ArffReader {
 public:
  ArffReader(Lines& lines, const ReadOptions& options) : lines_(lines), options_(options) {}

  Table read() {
    Index rows = 0;
    while (const auto line = lines_.next("%")) {
      Tokens tokens(lines_, *line);
      if (!builder_ && !tokens.at_end()) read_declaration(tokens);
      if (builder_ && !tokens.at_end() && is_dealt_here(rows++, options_)) read_row(tokens);
      require_table_size(lines_, rows, std::ssize(attributes_));
    }
    if (!builder_) fail("{} has no @data line", lines_.name());
    return std::move(*builder_).finish(rows);
  }

 private:
  struct Attribute {
    std::string name;
    /// The value that a sparse row leaves out. For a string, that is a value which Weka has lost.
    std::string zero = "(left out)";
    std::set<std::string, std::less<>> levels{};
    std::string date_pattern{};
  };

  void read_declaration(Tokens& tokens) {
    const std::string keyword = folded(tokens.word("a keyword"));
    if (keyword == "@attribute") {
      read_attribute(tokens);
    } else if (keyword == "@data") {
      builder_.emplace(lines_, std::move(plans_), options_);
    } else if (keyword != "@relation") {
      tokens.complain(fmt::format("{} is not @relation, @attribute or @data", in_quotes(keyword)));
    }
  }

  void read_attribute(Tokens& tokens) {
    Attribute attribute{std::string(trimmed(tokens.word("the attribute's name")))};
    const std::string type =
        tokens.take('{') ? "nominal" : folded(tokens.word("the attribute's type"));
    const bool numeric = type == "numeric" || type == "real" || type == "integer";
    if (numeric) {
      attribute.zero = "0";
    } else if (type == "nominal") {
      while (!tokens.take('}')) {
        const std::string level = tokens.word("a closing brace");
        if (attribute.levels.empty()) attribute.zero = level;
        attribute.levels.insert({level, normalized(level)});
      }
    } else if (type == "date") {
      attribute.zero = "1970-01-01";
      if (!tokens.at_end()) attribute.date_pattern = tokens.word("a pattern");
    } else if (type != "string") {
      tokens.complain(fmt::format("attribute {} has the type {}, which Weft cannot read",
                                  in_quotes(attribute.name), in_quotes(type)));
    }
    plans_.push_back({.name = attribute.name,
                      .holds = numeric ? Holds::numbers : Holds::text,
                      .takes_text_as_it_is = true});
    attributes_.push_back(std::move(attribute));
  }

  void add(std::size_t column, std::string_view cell) {
    builder_->columns()[column].add(cell, lines_.number());
  }

  void read_value(Tokens& tokens, std::size_t column) {
    const std::optional<std::string> text = tokens.value();
    if (!text) return add(column, "");
    const auto& [name, zero, levels, date_pattern] = attributes_[column];
    if (!levels.empty() && !levels.contains(*text) && !levels.contains(normalized(*text))) {
      tokens.complain(fmt::format("{} is not among the declared values of {}", in_quotes(*text),
                                  in_quotes(name)));
    }
    if (date_pattern.empty()) return add(column, *text);
    const std::optional<std::string> date = as_iso_date(*text, date_pattern);
    if (!date) {
      tokens.complain(fmt::format("{} is not a date by the pattern {} of {}", in_quotes(*text),
                                  in_quotes(date_pattern), in_quotes(name)));
    }
    add(column, *date);
  }

  void read_row(Tokens& tokens) {
    if (tokens.take('{')) {
      read_sparse_row(tokens);
    } else {
      for (std::size_t i = 0; i < attributes_.size(); ++i) {
        if (tokens.at_end())
          tokens.complain(fmt::format("there is no value for {}; write ? for a missing one",
                                      in_quotes(attributes_[i].name)));
        read_value(tokens, i);
      }
    }
    if (tokens.take('{')) tokens.complain("the row has a weight, which Weft cannot use");
    if (!tokens.at_end())
      tokens.complain(
          fmt::format("there are more values than the {} attributes", attributes_.size()));
  }

  void read_sparse_row(Tokens& tokens) {
    std::size_t next = 0;
    while (!tokens.take('}')) {
      const std::string text = tokens.word("a closing brace");
      std::size_t index = attributes_.size();
      const bool whole = std::from_chars(text.data(), text.data() + text.size(), index).ptr ==
                         text.data() + text.size();
      if (!whole || index < next || index >= attributes_.size()) {
        tokens.complain(fmt::format("{} is not the number of a later attribute", in_quotes(text)));
      }
      for (; next < index; ++next) add(next, attributes_[next].zero);
      read_value(tokens, next++);
    }
    for (; next < attributes_.size(); ++next) add(next, attributes_[next].zero);
  }

  Lines& lines_;
  const ReadOptions& options_;
  std::vector<Attribute> attributes_;
  std::vector<ColumnPlan> plans_;
  /// There is one from the @data line on.
  std::optional<TableBuilder> builder_;
};

}  // namespace

bool starts_as_arff(const FirstLines& first) {
  for (const std::string& line : first) {
    const std::string_view text = trimmed(line);
    if (!text.empty() && text[0] != '%') return equal_but_for_case(text.substr(0, 9), "@relation");
  }
  return false;
}

Table read_arff(Lines& lines, const ReadOptions& options) {
  return ArffReader(lines, options).read();
}

}  // namespace weft
