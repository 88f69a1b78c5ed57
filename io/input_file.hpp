#pragma once

#include <weft/io/gunzip.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// The bytes of a file, unpacked if it is gzipped. The path "-" is standard input.
class InputFile {
 public:
  explicit InputFile(const std::string& path, bool keeps_checksum = false);

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The number of bytes in all, if that is known without reading them.
  [[nodiscard]] std::optional<Index> size() const { return size_; }

  /// The number and the CRC-32 of the bytes so far, if it keeps a checksum.
  [[nodiscard]] std::string checksum() const;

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
  ByteSource source_;
  std::optional<std::uint32_t> crc_;
  std::optional<Index> size_;
  std::string peeked_;
  Index fetched_ = 0;
};

}  // namespace weft
