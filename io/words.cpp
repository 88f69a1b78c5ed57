#include <weft/io/words.hpp>

#include <fmt/ranges.h>

#include <algorithm>

namespace weft {

std::string with_plain_spaces(std::string_view text) {
  std::string result;
  for (std::size_t end = text.find(no_break_space); end != std::string_view::npos;
       end = text.find(no_break_space)) {
    result.append(text.substr(0, end)).append(" ");
    text.remove_prefix(end + no_break_space.size());
  }
  return result.append(text);
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty()) {
    if (text.front() == ' ' || text.front() == '\t') {
      text.remove_prefix(1);
    } else if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::replace_if(
      result.begin(), result.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return result;
}

std::string in_quotes(std::string_view text) {
  const std::string shown = fmt::format("{:.60}", printable(text.substr(0, 256)));
  return fmt::format("\"{}{}\"", shown, shown.size() < text.size() ? "..." : "");
}

std::string list_in_quotes(const std::vector<std::string>& texts, std::size_t most) {
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(most, texts.size()); ++i)
    shown.push_back(in_quotes(texts[i]));
  return joined(shown, ", ") +
         (texts.size() > most ? fmt::format(" and {} more", texts.size() - most) : "");
}

std::string counted(Index count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::vector<std::string> first_few(std::vector<std::string> notices) {
  constexpr std::size_t most = 20;
  if (notices.size() <= most) return notices;
  notices[most] = fmt::format("and {} more", notices.size() - most);
  notices.resize(most + 1);
  return notices;
}

}  // namespace weft
