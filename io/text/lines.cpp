#include <weft/graph/error.hpp>
#include <weft/io/limits.hpp>
#include <weft/io/text/lines.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>

#include <iconv.h>

#include <algorithm>
#include <cerrno>

namespace weft {
namespace {

constexpr Index chunk_bytes = Index{1} << 16;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string named_encoding(const std::string& name) {
  return option_spelled("ReadOptions::encoding = " + in_quotes(name), "--encoding " + name);
}

}  // namespace

Lines::Lines(InputFile& file, const std::string& encoding) : file_(&file), encoding_(encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail("there is no encoding named {}; `iconv -l` lists them", in_quotes(encoding));
  }
  converter_ = std::shared_ptr<void>(converter, iconv_close);
}

std::string Lines::place(Index line) const { return fmt::format("{} line {}", name(), line); }

std::optional<std::string_view> Lines::next(std::string_view marks) {
  std::size_t end = text_.find('\n', start_);
  while (end == std::string::npos) {
    const std::size_t searched = text_.size() - start_;
    if (std::cmp_greater(searched, limits::row_bytes)) {
      if (has_bad_bytes_) refuse_bytes(number_ + 1);
      fail("{} is longer than the limit of {} MiB", place(number_ + 1), limits::row_bytes >> 20);
    }
    if (!refill()) {
      if (text_.empty()) return std::nullopt;
      text_ += '\n';
    }
    end = text_.find('\n', searched);
  }
  std::string_view line = std::string_view(text_).substr(start_, end - start_);
  start_ = end + 1;
  ++number_;
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  if (has_bad_bytes_) require_text(line.substr(0, line.find_first_of(marks)));
  blank_run_ = line.empty() ? blank_run_ + 1 : 0;
  if (blank_run_ > limits::blank_lines_in_a_row) {
    fail("{} has more than the limit of {} blank lines in a row", name(),
         limits::blank_lines_in_a_row);
  }
  return line;
}

void Lines::require_text(std::string_view part) const {
  if (has_bad_bytes_ && part.find('\0') != std::string_view::npos) refuse_bytes(number_);
}

void Lines::refuse_bytes(Index line) const {
  fail("{} is not {} text; save it as CSV in UTF-8, or name its encoding, as in {} or {}",
       place(line), encoding_, named_encoding("windows-1252"), named_encoding("utf-16"));
}

void Lines::put_back(const std::string& text) {
  text_.replace(0, start_, text);
  start_ = 0;
  number_ -= std::count(text.begin(), text.end(), '\n');
}

bool Lines::refill() {
  text_.erase(0, std::exchange(start_, 0));
  const std::size_t held = undecoded_.size();
  undecoded_.resize(held + chunk_bytes);
  const Index got = file_->read(undecoded_.data() + held, chunk_bytes);
  undecoded_.resize(held + got);
  const std::size_t old_size = text_.size();
  decode(got == 0);
  unify_line_ends(old_size);
  has_bad_bytes_ = has_bad_bytes_ || text_.find('\0', old_size) != std::string::npos;
  return got > 0 || text_.size() > old_size;
}

void Lines::decode(bool is_last) {
  const std::size_t old_size = text_.size();
  std::size_t in_left = undecoded_.size();
  std::size_t out_left = 4 * in_left + 16;
  text_.resize(old_size + out_left);
  char* in = undecoded_.data();
  char* out = text_.data() + old_size;
  while (iconv(converter_.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) &&
         (errno == EILSEQ || is_last)) {
    // Only UTF-8 is sure to find its footing again after a bad byte.
    if (encoding_ != "UTF-8" && encoding_ != "utf-8")
      refuse_bytes(number_ + 1 + std::count(text_.data(), out, '\n'));
    ++in, --in_left;
    ++out, --out_left;
  }
  // Some encodings hold a letter back, in case an accent follows.
  if (is_last) iconv(converter_.get(), nullptr, nullptr, &out, &out_left);
  text_.resize(text_.size() - out_left);
  undecoded_.erase(0, undecoded_.size() - in_left);
}

void Lines::unify_line_ends(std::size_t from) {
  if (!after_return_ && text_.find('\r', from) == std::string::npos) return;
  std::size_t kept = from;
  for (const char c : std::string_view(text_).substr(from)) {
    if (c != '\n' || !after_return_) text_[kept++] = c == '\r' ? '\n' : c;
    after_return_ = c == '\r';
  }
  text_.resize(kept);
}

}  // namespace weft
