#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace weft {

/// Writes a file whole or not at all. The bytes go to a temporary name beside it, and `commit`
/// syncs and renames that. The path "-" is standard output; it and other devices are written to.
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

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

void write_file(const std::string& path, std::string_view bytes);

}  // namespace weft
