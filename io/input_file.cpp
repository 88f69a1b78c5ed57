#include <weft/graph/error.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/limits.hpp>

#include <unistd.h>
#include <zlib.h>

#include <filesystem>

namespace weft {
namespace {

constexpr Index chunk_bytes = Index{1} << 20;

void require_within_limit(const std::string& name, Index bytes) {
  if (bytes > limits::file_bytes)
    fail("{} holds more than the limit of {} GiB", name, limits::file_bytes >> 30);
}

}  // namespace

InputFile::InputFile(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) fail("{} is a folder, not a file", path);
  gzFile file = path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb");
  if (file == nullptr) fail("cannot open {}: {}", name_, std::generic_category().message(errno));
  file_ = std::shared_ptr<gzFile_s>(file, gzclose);
  gzbuffer(file, 1U << 17U);
  if (path != "-" && gzdirect(file) == 1 && std::filesystem::is_regular_file(path, unknown)) {
    size_ = std::filesystem::file_size(path, unknown);
    require_within_limit(name_, *size_);
  }
}

Index InputFile::fetch(char* to, Index count) {
  auto* file = static_cast<gzFile>(file_.get());
  const auto got = static_cast<Index>(gzfread(to, 1, static_cast<std::size_t>(count), file));
  int status = Z_OK;
  gzerror(file, &status);
  if (status == Z_ERRNO) fail("cannot read {}: {}", name_, std::generic_category().message(errno));
  if (status != Z_OK) fail("{} is a gzip file that is damaged or cut short", name_);
  require_within_limit(name_, fetched_ += got);
  return got;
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
