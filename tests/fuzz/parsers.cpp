// A libFuzzer target for each parser that we wrote. WEFT_FUZZ names the one to run; see
// tests/fuzz/run.

#include <weft/models/rules/rule_file.hpp>
#include <weft/weft.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace {

using namespace weft;

/// The path of a file in memory that holds `bytes`.
std::string as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return fmt::format("/proc/self/fd/{}", file);
}

/// The bytes tell the formats of tables apart, so only the corpus differs among them.
void fuzz_table(std::string_view bytes) {
  const Table table = read_table(as_file(bytes));
  Notices notices;
  encode(infer_schema(table, {}, notices), table, Targets::required, notices);
}

void fuzz_rules(std::string_view bytes) {
  const Schema schema{Task::classify,
                      {{.name = "size"}, {"colour", {"blue", "green", "red"}, {1, 1, 1}}},
                      {{"kind", {"apple", "pear"}, {1, 1}}}};
  try {
    threshold_network(bytes, {{"size", Graph().input("size", {})}});
  } catch (const Error&) {
    parse_rules(read_rules(as_file(bytes)), schema);
  }
}

/// The checksum is made right again, or it would hide everything behind it.
void fuzz_model(std::string_view bytes) {
  std::string unchecked(bytes);
  if (const std::size_t key = unchecked.find("weft.crc32"); key != std::string::npos)
    unchecked[key] = 'x';
  const std::string path = std::string(std::getenv("WEFT_FUZZ_FOLDER")) + "/model";
  write_safetensors(path, read_safetensors(as_file(unchecked)));
  const std::unique_ptr<Model> model = Model::load(path);
  static_cast<void>(model->describe());
  const Column numbers = Column::of_numbers("size", {1, 2});
  static_cast<void>(model->evaluate(
      {{numbers, Column::of_numbers("weight", {90, 100}),
        Column::of_text("colour", {"red", "blue"}), Column::of_text("kind", {"apple", "pear"})}}));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string target = std::getenv("WEFT_FUZZ");
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    if (target == "rules") {
      fuzz_rules(bytes);
    } else if (target == "series") {
      read_series(read_table(as_file(bytes)));
    } else {
      (target == "model" ? fuzz_model : fuzz_table)(bytes);
    }
  } catch (const Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
