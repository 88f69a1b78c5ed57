#pragma once

#include <weft/graph/expression/function.hpp>

#include <map>
#include <optional>
#include <vector>

namespace weft::codegen {

/// What straight code has stored in one buffer. It tells which stores a load can take its value
/// from, and which stores must stay: only those whose bytes are read from memory or outlive the
/// routine.
class Stores {
 public:
  /// The store that has just written these bytes from its first lanes, if there is one.
  [[nodiscard]] std::optional<Id> source_of(Index offset, Index bytes) const {
    const auto found = latest_.find(offset);
    if (found == latest_.end() || found->second.bytes < bytes) return std::nullopt;
    return found->second.store;
  }

  void note_load(Index offset, Index bytes) {
    for (auto [one, end] = overlapping(offset, bytes); one != end; ++one)
      needed_.push_back(one->second.store);
  }

  void note_store(Index offset, Index bytes, Id store) {
    const auto [first, end] = overlapping(offset, bytes);
    for (auto one = first; one != end; ++one) {
      const bool is_covered =
          one->first >= offset && one->first + one->second.bytes <= offset + bytes;
      if (!is_covered) needed_.push_back(one->second.store);
    }
    latest_.erase(first, end);
    latest_.emplace(offset, Stored{bytes, store});
  }

  /// For a loop or a caller, which may read or write anywhere.
  void settle() {
    for (const auto& [offset, stored] : latest_) needed_.push_back(stored.store);
    latest_.clear();
  }

  /// Some are listed more than once.
  [[nodiscard]] const std::vector<Id>& needed() const { return needed_; }

 private:
  struct Stored {
    Index bytes;
    Id store;
  };
  using Latest = std::map<Index, Stored>;

  std::pair<Latest::iterator, Latest::iterator> overlapping(Index offset, Index bytes) {
    auto first = latest_.lower_bound(offset);
    if (first != latest_.begin() &&
        std::prev(first)->first + std::prev(first)->second.bytes > offset)
      --first;
    return {first, latest_.lower_bound(offset + bytes)};
  }

  /// By offset. They do not overlap.
  Latest latest_;
  std::vector<Id> needed_;
};

}  // namespace weft::codegen
