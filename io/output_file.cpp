#include <weft/graph/error.hpp>
#include <weft/io/output_file.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <random>

namespace weft {
namespace {

namespace fs = std::filesystem;

/// These lead to whatever the shell opened, perhaps for appending, so it must not be replaced.
bool names_open_file(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (path == "-") {
    file_ = stdout;
  } else if (names_open_file(path) || (fs::exists(status) && !fs::is_regular_file(status))) {
    file_ = std::fopen(path.c_str(), "ab");
  } else {
    check(!path.empty() && (!fs::exists(status) || access(path.c_str(), W_OK) == 0));
    target_ = fs::weakly_canonical(fs::absolute(path), error);  // Through any link.
    temporary_ = target_.parent_path() / fmt::format(".weft-{:08x}.tmp", std::random_device()());
    file_ = std::fopen(temporary_.c_str(), "wbx");
    if (file_ != nullptr && fs::exists(status))
      fs::permissions(temporary_, status.permissions(), error);
  }
  check(file_ != nullptr);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) static_cast<void>(std::fclose(file_));
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) fail("cannot write {}: {}", name_, std::generic_category().message(errno));
}

void OutputFile::write(std::string_view bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void OutputFile::commit() {
  check(std::fflush(file_) == 0);
  if (temporary_.empty()) return;
  check(fsync(fileno(file_)) == 0);
  check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
  // The new name lasts through a power cut only once the folder is synced too.
  if (const int folder = open(target_.parent_path().c_str(), O_RDONLY); folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace weft
