#include <weft/io/limits.hpp>
#include <weft/io/text/records.hpp>
#include <weft/io/text/scan.hpp>
#include <weft/io/words.hpp>

#include <csv.h>

#include <algorithm>

namespace weft {

namespace {

bool is_space(char c) { return c == ' ' || c == '\t'; }

}  // namespace

std::string_view take_word(std::string_view& text) {
  take_while(text, is_space);
  return take_while(text, [](char c) { return !is_space(c); });
}

RecordParser::RecordParser(char separator)
    : separator_(separator), parser_(new csv_parser, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
  csv_set_blk_size(parser_.get(), 1U << 16U);
  ends_.reserve(limits::columns + 1);
}

/// The callbacks allocate nothing, since an exception must not cross libcsv.
bool RecordParser::parse(std::string_view text) {
  const auto on_cell = [](void* bytes, std::size_t size, void* context) {
    auto& self = *static_cast<RecordParser*>(context);
    std::copy_n(static_cast<const char*>(bytes), size, self.text_.data() + self.used_);
    if (std::ssize(self.ends_) <= limits::columns) self.ends_.push_back(self.used_ += size);
  };
  const auto on_record = [](int /*terminator*/, void* context) {
    static_cast<RecordParser*>(context)->state_ = State::complete;
  };
  return csv_parse(parser_.get(), text.data(), text.size(), on_cell, on_record, this) ==
         text.size();
}

/// Within quotes, R writes a quote as \" and others as "". A comment may follow the cells.
bool RecordParser::cut_at_spaces(std::string_view line) {
  for (take_while(line, is_space); !line.empty() && std::ssize(ends_) <= limits::columns;
       take_while(line, is_space)) {
    if (!ends_.empty() && line.starts_with("# ") && trimmed(line) != "#") break;
    if (line[0] != '"') {
      used_ += take_word(line).copy(text_.data() + used_, std::string_view::npos);
      ends_.push_back(used_);
      continue;
    }
    line.remove_prefix(1);
    while (line != "\"" && !line.starts_with("\" ") && !line.starts_with("\"\t")) {
      if (line.empty()) return false;
      if (line.starts_with("\\\"") || line.starts_with("\"\"")) line.remove_prefix(1);
      text_[used_++] = line[0];
      line.remove_prefix(1);
    }
    line.remove_prefix(1);
    ends_.push_back(used_);
  }
  return true;
}

RecordParser::State RecordParser::feed(std::string_view line) {
  const bool continues = state_ == State::open;
  if (!continues) {
    bytes_ = 0;
    used_ = 0;
    ends_.clear();
    cells_.clear();
  }
  bytes_ += std::ssize(line) + 1;
  if (std::ssize(text_) < bytes_) text_.resize(2 * bytes_);
  if (separator_ == ' ') {
    state_ = cut_at_spaces(line) ? State::complete : State::malformed;
  } else {
    // A stray quote within a line is just a character. Across lines it would swallow whole rows.
    csv_set_opts(parser_.get(), CSV_REPALL_NL | (continues ? CSV_STRICT : 0));
    state_ = State::open;
    if (!parse(line) || !parse("\n")) state_ = State::malformed;
  }
  if (state_ != State::complete) return state_;
  std::size_t start = 0;
  for (const std::size_t end : ends_) {
    cells_.push_back(trimmed({text_.data() + start, end - start}));
    start = end;
  }
  return state_;
}

}  // namespace weft
