#include <weft/graph/error.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/limits.hpp>

#include <unistd.h>
#include <zlib.h>

#include <cstdio>
#include <filesystem>
#include <memory>

namespace weft {
namespace {

constexpr Index chunk_bytes = Index{1} << 20;

void require_within_limit(const std::string& name, Index bytes) {
  if (bytes > limits::file_bytes)
    fail("{} holds more than the limit of {} GiB", name, limits::file_bytes >> 30);
}

std::uint32_t crc_after(std::uint32_t crc, std::string_view bytes) {
  return crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

ByteSource opened(const std::string& path, const std::string& name) {
  std::FILE* file = path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb");
  if (file == nullptr) fail("cannot open {}: {}", name, std::generic_category().message(errno));
  return [name, owner = std::shared_ptr<std::FILE>(file, std::fclose)](char* to, Index count) {
    const std::size_t got = count == 0 ? 0 : std::fread(to, 1, count, owner.get());
    if (std::ferror(owner.get()) != 0)
      fail("cannot read {}: {}", name, std::generic_category().message(errno));
    return static_cast<Index>(got);
  };
}

}  // namespace

InputFile::InputFile(const std::string& path, bool keeps_checksum)
    : name_(path == "-" ? "standard input" : path) {
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) fail("{} is a folder, not a file", path);
  source_ = opened(path, name_);
  if (peek(std::ssize(gzip_magic)) == gzip_magic) {
    source_ = gunzipped(std::move(source_), name_);
    peeked_.clear();
    fetched_ = 0;
  } else if (path != "-" && std::filesystem::is_regular_file(path, unknown)) {
    size_ = std::filesystem::file_size(path, unknown);
    require_within_limit(name_, *size_);
  }
  if (keeps_checksum) crc_ = crc_after(0, peeked_);
}

Index InputFile::fetch(char* to, Index count) {
  const Index got = source_(to, count);
  fetched_ += got;
  require_within_limit(name_, fetched_);
  if (crc_ && got > 0) crc_ = crc_after(*crc_, {to, to + got});
  return got;
}

std::string InputFile::checksum() const {
  return fmt::format("{} bytes with CRC-32 {:08x}", fetched_, crc_.value_or(0));
}

std::string_view InputFile::peek(Index count) {
  if (const Index held = std::ssize(peeked_); held < count) {
    peeked_.resize(count);
    peeked_.resize(held + fetch(peeked_.data() + held, count - held));
  }
  return std::string_view(peeked_).substr(0, count);
}

Index InputFile::read(void* to, Index count) {
  const auto held = static_cast<Index>(peeked_.copy(static_cast<char*>(to), count));
  peeked_.erase(0, held);
  return held + fetch(static_cast<char*>(to) + held, count - held);
}

std::string InputFile::read_exactly(Index count) {
  require_within_limit(name_, count);
  std::string bytes;
  if (size_) bytes.reserve(std::min(count, *size_));
  while (std::ssize(bytes) < count) {
    const Index wanted = std::min(chunk_bytes, count - std::ssize(bytes));
    bytes.resize(bytes.size() + wanted);
    if (read(&*(bytes.end() - wanted), wanted) < wanted)
      fail("{} ends too soon; it is damaged or cut short", name_);
  }
  return bytes;
}

void InputFile::require_end() {
  if (!peek(1).empty()) fail("{} has more bytes than its header says; it is damaged", name_);
}

}  // namespace weft
