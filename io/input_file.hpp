#pragma once

#include <weft/graph/shape.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// The bytes of a file, unpacked if it is gzipped. The path "-" is standard input.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The number of bytes in all, if that is known without reading them.
  [[nodiscard]] std::optional<Index> size() const { return size_; }

  /// Up to `count` of the next bytes, which stay unread.
  std::string_view peek(Index count);
  /// Reads `count` bytes, or fewer at the end.
  Index read(void* to, Index count);
  /// Reads `count` bytes, or throws. Memory grows only as they arrive.
  std::string read_exactly(Index count);
  void require_end();

 private:
  Index fetch(char* to, Index count);

  std::string name_;
  std::shared_ptr<void> file_;
  std::optional<Index> size_;
  std::string peeked_;
  Index fetched_ = 0;
};

}  // namespace weft
