#include <weft/io/output_file.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <random>

namespace weft {
namespace {

namespace fs = std::filesystem;

/// These lead to whatever the shell opened, perhaps for appending, so it must not be replaced.
bool names_open_file(const fs::path& path) {
  const std::string text = path.lexically_normal();
  return text == "/dev/stdout" || text == "/dev/stderr" || text.starts_with("/dev/fd/") ||
         (text.starts_with("/proc/") && path.parent_path().filename() == "fd");
}

}  // namespace

fs::path behind_links(const std::string& start) {
  constexpr int most_links = 40;
  std::error_code unknown;
  fs::path path = fs::absolute(start, unknown);
  for (int i = 0; i < most_links && !names_open_file(path) && fs::is_symlink(path, unknown); ++i)
    path = path.parent_path() / fs::read_symlink(path, unknown);
  return path;
}

bool is_stream(const std::string& path) {
  std::error_code unknown;
  const fs::file_status status = fs::status(path, unknown);
  return path == "-" || names_open_file(behind_links(path)) ||
         (fs::exists(status) && !fs::is_regular_file(status));
}

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  if (path == "-") {
    file_ = stdout;
  } else if (is_stream(path)) {
    file_ = std::fopen(path.c_str(), "ab");
  } else {
    errno = ENOENT;
    check(!path.empty());
    target_ = behind_links(path);
    open_temporary();
  }
  check(file_ != nullptr);
}

void OutputFile::open_temporary() {
  struct stat old{};
  const bool exists = stat(target_.c_str(), &old) == 0;
  check(exists ? access(target_.c_str(), W_OK) == 0 : errno == ENOENT);
  const fs::path beside =
      target_.parent_path() / fmt::format(".weft-{:08x}.tmp", std::random_device()());
  file_ = std::fopen(beside.c_str(), "w+bx");
  if (file_ != nullptr) temporary_ = beside;
  if (!exists) return;
  may_replace_ = file_ != nullptr && fchmod(fileno(file_), old.st_mode & ACCESSPERMS) == 0 &&
                 fchown(fileno(file_), old.st_uid, old.st_gid) == 0;
  if (file_ == nullptr) file_ = std::tmpfile();  // The folder is closed to us, but the file is not.
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) static_cast<void>(std::fclose(file_));
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::check(bool succeeded) const {
  if (succeeded) return;
  const int cause = errno;
  const std::string message =
      fmt::format("cannot write {}: {}", name_, std::generic_category().message(cause));
  if (cause == EPIPE) throw ClosedPipe(message);
  throw Error(message);
}

void OutputFile::write(std::string_view bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void OutputFile::commit() {
  check(std::fflush(file_) == 0);
  if (target_.empty()) return;
  const bool is_replaced = may_replace_ && replace_target();
  if (!is_replaced) overwrite_target();
}

bool OutputFile::replace_target() {
  check(fsync(fileno(file_)) == 0);
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    check(errno == EBUSY || errno == EXDEV || errno == EPERM);
    return false;
  }
  temporary_.clear();
  // The new name lasts through a power cut only once the folder is synced too.
  if (const int folder = open(target_.parent_path().c_str(), O_RDONLY); folder >= 0) {
    fsync(folder);
    close(folder);
  }
  return true;
}

void OutputFile::overwrite_target() {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> target(std::fopen(target_.c_str(), "r+b"),
                                                               std::fclose);
  check(target != nullptr);
  const int descriptor = fileno(target.get());
  const off_t size = ftello(file_);
  const auto old_size = static_cast<off_t>(fs::file_size(target_));
  if (const int cause = size == 0 ? 0 : posix_fallocate(descriptor, 0, size); cause != 0) {
    check(ftruncate(descriptor, old_size) == 0);
    errno = cause;
    check(false);
  }
  check(std::fseek(file_, 0, SEEK_SET) == 0);
  std::string chunk(std::size_t{1} << 16U, '\0');
  for (off_t left = size; left > 0; left -= std::ssize(chunk)) {
    chunk.resize(std::min<off_t>(left, std::ssize(chunk)));
    check(std::fread(chunk.data(), chunk.size(), 1, file_) == 1 &&
          std::fwrite(chunk.data(), chunk.size(), 1, target.get()) == 1);
  }
  check(std::fflush(target.get()) == 0 && ftruncate(descriptor, size) == 0 &&
        fsync(descriptor) == 0);
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace weft
