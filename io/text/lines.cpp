#include <weft/graph/error.hpp>
#include <weft/io/limits.hpp>
#include <weft/io/text/lines.hpp>
#include <weft/io/text/words.hpp>

#include <iconv.h>

#include <algorithm>
#include <cerrno>

namespace weft {
namespace {

constexpr Index chunk_bytes = Index{1} << 16;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

Lines::Lines(InputFile& file, const std::string& encoding) : file_(&file), encoding_(encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail("there is no encoding named {}; `iconv -l` lists them", in_quotes(encoding));
  }
  converter_ = std::shared_ptr<void>(converter, iconv_close);
}

std::string Lines::place(Index line) const { return fmt::format("{} line {}", name(), line); }

std::optional<std::string_view> Lines::next() {
  std::size_t end = text_.find('\n', start_);
  while (end == std::string::npos) {
    const std::size_t searched = text_.size() - start_;
    if (std::cmp_greater(searched, limits::row_bytes)) {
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
  blank_run_ = line.empty() ? blank_run_ + 1 : 0;
  if (blank_run_ > limits::blank_lines_in_a_row) {
    fail("{} has more than the limit of {} blank lines in a row", name(),
         limits::blank_lines_in_a_row);
  }
  return line;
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
  if (undecoded_.empty()) return false;

  const std::size_t old_size = text_.size();
  std::size_t in_left = undecoded_.size();
  std::size_t out_left = 4 * in_left;
  text_.resize(old_size + out_left);
  char* in = undecoded_.data();
  char* out = text_.data() + old_size;
  const bool stopped =
      iconv(converter_.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1);
  const bool invalid = stopped && (errno == EILSEQ || got == 0);
  text_.resize(text_.size() - out_left);
  undecoded_.erase(0, undecoded_.size() - in_left);
  unify_line_ends(old_size);

  const std::size_t zero = text_.find('\0', old_size);
  if (invalid || zero != std::string::npos) {
    const std::string_view good = std::string_view(text_).substr(0, zero);
    fail(
        "{} is not {} text; save it as CSV in UTF-8, or name its encoding, as in --encoding "
        "windows-1252 or "
        "--encoding utf-16",
        place(number_ + 1 + std::count(good.begin(), good.end(), '\n')), encoding_);
  }
  return true;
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
