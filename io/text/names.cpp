#include <weft/io/text/names.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>

#include <algorithm>

namespace weft {

std::string loose_name(std::string_view name) {
  return folded(name.size() > 1 && name[0] == '#' ? trimmed(name.substr(1)) : name);
}

NameFinder::NameFinder(const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    exact_.emplace(names[i], i);
    const auto [entry, is_new] = loose_.emplace(loose_name(names[i]), i);
    if (!is_new) entry->second.reset();
    if (names[i].find(',') != std::string::npos) longest_ = std::max(longest_, names[i].size());
  }
}

std::optional<std::size_t> NameFinder::find(std::string_view name) const {
  if (const auto same = exact_.find(name); same != exact_.end()) return same->second;
  const auto like = loose_.find(loose_name(name));
  return like == loose_.end() ? std::nullopt : like->second;
}

std::vector<std::string> NameFinder::names_in(const std::vector<std::string>& lists) const {
  // Another spelling of a name may take up to three times its bytes.
  const std::size_t reach = 3 * longest_;
  std::vector<std::string> names;
  for (std::string_view rest : lists) {
    while (!rest.empty()) {
      std::size_t length = std::min(rest.find(','), rest.size());
      for (std::size_t end = length; end < std::min(rest.size(), reach);) {
        end = std::min(rest.find(',', end + 1), rest.size());
        if (find(trimmed(rest.substr(0, end)))) length = end;
      }
      const std::string_view name = rest.substr(0, length);
      names.emplace_back(exact_.contains(name) ? name : trimmed(name));
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
  }
  return names;
}

}  // namespace weft
