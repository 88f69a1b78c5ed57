#pragma once

#include <weft/graph/error.hpp>
#include <weft/io/write_file.hpp>

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace weft {

/// Whoever read from a pipe has stopped, as `head` does.
class ClosedPipe : public Error {
 public:
  using Error::Error;
};

/// Where a chain of links ends, even if nothing is there yet.
std::filesystem::path behind_links(const std::string& start);

/// Whether a path leads to something that is written to as it comes: "-" for standard output, a
/// device, a pipe, or a file that the shell has opened.
bool is_stream(const std::string& path);

/// Writes a file whole or not at all, through any links. The bytes go to a temporary name beside
/// it, and `commit` syncs and renames that. A file that cannot be replaced like for like, such as a
/// mount point or another user's, is instead overwritten by `commit`, once it has room for all the
/// bytes.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  void check(bool succeeded) const;
  void open_temporary();
  bool replace_target();
  void overwrite_target();

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
  bool may_replace_ = true;
};

}  // namespace weft
