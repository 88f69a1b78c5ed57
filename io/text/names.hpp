#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct Table;

/// What a column's name is known by if it is not spelled exactly: without case, and without the
/// "#" that may open a header.
std::string loose_name(std::string_view name);

/// Finds columns among many by their names.
class NameFinder {
 public:
  explicit NameFinder(const std::vector<std::string>& names);

  /// The position of this name, or else of the only one with the same loose name.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  /// Cuts lists such as "a,b" at each comma that is not within one of the names.
  [[nodiscard]] std::vector<std::string> names_in(const std::vector<std::string>& lists) const;

 private:
  std::map<std::string, std::size_t, std::less<>> exact_;
  std::map<std::string, std::optional<std::size_t>> loose_;
  std::size_t longest_ = 0;
};

/// Where `table[name]` is, by a finder of the table's names, which is quicker for many searches.
std::size_t position_in(const Table& table, std::string_view name, const NameFinder& finder);

}  // namespace weft
