#include <weft/io/checksum.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/json_checks.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/io/words.hpp>

#include <zlib.h>
#include <nlohmann/json.hpp>

#include <cstring>

namespace weft {
namespace {

using Json = nlohmann::json;

/// The bound that the format's own reader sets.
constexpr std::uint64_t max_header_bytes = 100'000'000;
constexpr const char* metadata_key = "__metadata__";

std::string_view bytes_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()), static_cast<std::size_t>(tensor.type().bytes())};
}

std::string type_name(DType dtype) {
  return (is_float(dtype) ? "F" : "I") + to_string(dtype).substr(1);
}

struct Entry {
  std::string name;
  Type type;
  std::vector<Index> offsets;
};

Entry parse_entry(const std::string& path, const std::string& name, const Json& json) {
  Entry entry{name, {}, {}};
  const auto stored = json.at("dtype").get<std::string>();
  entry.type.dtype = stored == "I32" ? DType::i32 : DType::f32;
  if (stored == "F64") entry.type.dtype = DType::f64;
  if (stored != type_name(entry.type.dtype)) {
    fail("{}: tensor {} holds {}; Weft reads F32, F64 and I32", path, in_quotes(name),
         in_quotes(stored));
  }
  try {
    entry.offsets = whole_numbers(json.at("data_offsets"));
    for (const Index size : whole_numbers(json.at("shape"))) entry.type.shape.push_back(size);
    static_cast<void>(entry.type.bytes());  // Throws if the size is out of range.
  } catch (const Error& error) {
    fail("{} is damaged: {}", path, error.what());
  }
  return entry;
}

Json read_header(InputFile& file) {
  const std::string_view start = file.peek(9);
  std::uint64_t length = 0;
  if (start.size() == 9) std::memcpy(&length, start.data(), sizeof length);
  if (length < 2 || length > max_header_bytes || start[8] != '{')
    fail("{} is not a safetensors file, as Weft's models are", file.name());
  file.read_exactly(sizeof length);
  const std::string header = file.read_exactly(static_cast<Index>(length));
  if (json_depth(header) > 4) fail("{} is damaged: its header is nested too deeply", file.name());
  return Json::parse(header);
}

TensorFile read_contents(InputFile& file) {
  TensorFile contents;
  std::vector<Entry> entries;
  const Json header = read_header(file);
  for (const auto& [name, json] : header.items()) {
    if (name == metadata_key) {
      json.get_to(contents.metadata);
    } else {
      entries.push_back(parse_entry(file.name(), name, json));
    }
  }
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.offsets < b.offsets; });
  Index end = 0;
  for (const auto& [name, type, offsets] : entries) {
    if (offsets != std::vector{end, end + type.bytes()})
      fail("{} is damaged: tensor {} is out of place", file.name(), in_quotes(name));
    end = offsets.back();
    const std::string bytes = file.read_exactly(type.bytes());
    const Tensor tensor = Tensor::uninitialized(type);
    bytes.copy(static_cast<char*>(tensor.data()), bytes.size());
    contents.tensors[name] = tensor;
  }
  file.require_end();
  return contents;
}

}  // namespace

std::string checksum_of(const TensorFile& contents) {
  uLong sum = 0;
  const auto add = [&](std::string_view bytes) {
    if (!bytes.empty())
      sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  for (const auto& [key, text] : contents.metadata) {
    if (key != checksum_key) add(fmt::format("{}\n{}\n", key, text));
  }
  for (const auto& [name, tensor] : contents.tensors) {
    add(fmt::format("{}\n{}\n", name, tensor.type()));
    add(bytes_of(tensor));
  }
  return fmt::format("{:08x}", sum);
}

std::string write_safetensors(const std::string& path, const TensorFile& contents) {
  Json header{{metadata_key, contents.metadata}};
  header[metadata_key][checksum_key] = checksum_of(contents);
  // The widest elements go first, so that every tensor is aligned.
  std::vector<std::pair<std::string, Tensor>> tensors(contents.tensors.begin(),
                                                      contents.tensors.end());
  std::stable_partition(tensors.begin(), tensors.end(),
                        [](const auto& entry) { return entry.second.dtype() == DType::f64; });
  Index end = 0;
  for (const auto& [name, tensor] : tensors) {
    if (name == metadata_key) fail("cannot write {}: a tensor may not be named {}", path, name);
    const Index start = std::exchange(end, end + tensor.type().bytes());
    header[name] = {{"dtype", type_name(tensor.dtype())},
                    {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {start, end}}};
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::exception&) {
    fail("cannot write {}: a name or a text is not UTF-8", path);
  }
  while (text.size() % 8 != 0) text += ' ';  // Aligns the tensors that follow.
  const std::uint64_t length = text.size();
  if (length > max_header_bytes)
    fail("cannot write {}: its header is past the format's limit of 100 MB", path);

  OutputFile file(path);
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(text);
  for (const auto& [name, tensor] : tensors) file.write(bytes_of(tensor));
  file.commit();
  return header[metadata_key][checksum_key];
}

TensorFile read_safetensors(const std::string& path) {
  InputFile file(path);
  TensorFile contents;
  try {
    contents = read_contents(file);
  } catch (const Json::exception&) {
    fail("{} is damaged: its header cannot be read", file.name());
  }
  const auto stored = contents.metadata.find(checksum_key);
  if (stored != contents.metadata.end() && stored->second != checksum_of(contents)) {
    fail("{} is damaged: its checksum does not match", file.name());
  }
  return contents;
}

}  // namespace weft
