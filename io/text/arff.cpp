#include <weft/io/text/arff.hpp>
#include <weft/io/text/column_builder.hpp>
#include <weft/io/text/words.hpp>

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

  bool take(char brace) {
    if (at_end() || rest_[0] != brace) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string word(std::string_view wanted) {
    if (at_end() || rest_[0] == '{' || rest_[0] == '}')
      complain(fmt::format("{} is missing", wanted));
    if (rest_[0] == '\'' || rest_[0] == '"') return quoted_text();
    const std::string_view text = rest_.substr(0, rest_.find_first_of(" \t,{}%"));
    rest_.remove_prefix(text.size());
    return std::string(text);
  }

  [[noreturn]] void complain(std::string_view reason) const {
    fail("{}: {}", lines_.place(lines_.number()), reason);
  }

 private:
  std::string quoted_text() {
    std::string text;
    for (std::size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == rest_[0]) {
        rest_.remove_prefix(i + 1);
        return std::string(trimmed(text));
      }
      const bool escaped = rest_[i] == '\\' && i + 1 < rest_.size();
      const char c = rest_[escaped ? ++i : i];
      const std::size_t control =
          escaped ? std::string_view("nrt").find(c) : std::string_view::npos;
      text += control == std::string_view::npos ? c : std::string_view("\n\r\t")[control];
    }
    complain("a quote is never closed");
  }

  const Lines& lines_;
  std::string_view rest_;
};

class ArffReader {
 public:
  ArffReader(Lines& lines, const ReadOptions& options)
      : lines_(lines), options_(options), wishes_(options) {}

  Table read() {
    bool in_data = false;
    Index rows = 0;
    while (const auto line = lines_.next()) {
      Tokens tokens(lines_, *line);
      if (tokens.at_end()) continue;
      if (in_data) {
        if (options_.keeps(rows++)) read_row(tokens);
      } else {
        in_data = read_declaration(tokens);
      }
      require_table_size(lines_, rows, std::ssize(columns_));
    }
    if (!in_data) fail("{} has no @data line", lines_.name());
    Table table = finish_table(lines_, std::move(columns_));
    table.shard = Shard::dealt(options_.ranks, rows);
    return table;
  }

 private:
  struct Attribute {
    /// The value that a sparse row leaves out.
    std::string zero;
    std::set<std::string, std::less<>> levels{};
  };

  /// Returns whether the data starts here.
  bool read_declaration(Tokens& tokens) {
    const std::string keyword = lowered(tokens.word("a keyword"));
    if (keyword == "@attribute") {
      read_attribute(tokens);
    } else if (keyword != "@relation" && keyword != "@data") {
      tokens.complain(fmt::format("{} is not @relation, @attribute or @data", in_quotes(keyword)));
    }
    return keyword == "@data";
  }

  void read_attribute(Tokens& tokens) {
    const std::string name = tokens.word("the attribute's name");
    Attribute& attribute = attributes_.emplace_back();
    const std::string type =
        tokens.take('{') ? "nominal" : lowered(tokens.word("the attribute's type"));
    const bool numeric = type == "numeric" || type == "real" || type == "integer";
    if (numeric) attribute.zero = "0";
    while (type == "nominal" && !tokens.take('}')) {
      const std::string level = tokens.word("a closing brace");
      if (attribute.levels.empty()) attribute.zero = level;
      attribute.levels.insert(level);
    }
    if (!numeric && type != "nominal" && type != "string" && type != "date") {
      tokens.complain(fmt::format("attribute {} has the type {}, which Weft cannot read",
                                  in_quotes(name), in_quotes(type)));
    }
    columns_.emplace_back(lines_, name,
                          numeric ? ColumnBuilder::Holds::numbers : ColumnBuilder::Holds::text,
                          wishes_);
    for (const std::string& level : attribute.levels) {
      if (level != "?") columns_.back().take_literally(level);
    }
  }

  void add(const Tokens& tokens, std::size_t column, std::string_view cell) {
    const auto& levels = attributes_[column].levels;
    if (!levels.empty() && cell != "?" && !levels.contains(cell)) {
      tokens.complain(fmt::format("{} is not among the declared values of {}", in_quotes(cell),
                                  in_quotes(columns_[column].name())));
    }
    columns_[column].add(cell, lines_.number());
  }

  void read_row(Tokens& tokens) {
    if (tokens.take('{')) {
      read_sparse_row(tokens);
    } else {
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (tokens.at_end())
          tokens.complain(fmt::format("there is no value for {}; write ? for a missing one",
                                      in_quotes(columns_[i].name())));
        add(tokens, i, tokens.word("a value"));
      }
    }
    if (tokens.take('{')) tokens.complain("the row has a weight, which Weft cannot use");
    if (!tokens.at_end())
      tokens.complain(fmt::format("there are more values than the {} attributes", columns_.size()));
  }

  void read_sparse_row(Tokens& tokens) {
    std::size_t next = 0;
    while (!tokens.take('}')) {
      const std::string text = tokens.word("a closing brace");
      std::size_t index = columns_.size();
      const bool whole = std::from_chars(text.data(), text.data() + text.size(), index).ptr ==
                         text.data() + text.size();
      if (!whole || index < next || index >= columns_.size()) {
        tokens.complain(fmt::format("{} is not the number of a later attribute", in_quotes(text)));
      }
      for (; next < index; ++next) add(tokens, next, attributes_[next].zero);
      add(tokens, next++, tokens.word("a value"));
    }
    for (; next < columns_.size(); ++next) add(tokens, next, attributes_[next].zero);
  }

  Lines& lines_;
  const ReadOptions& options_;
  ColumnWishes wishes_;
  std::vector<Attribute> attributes_;
  std::vector<ColumnBuilder> columns_;
};

}  // namespace

Table read_arff(Lines& lines, const ReadOptions& options) {
  return ArffReader(lines, options).read();
}

}  // namespace weft
