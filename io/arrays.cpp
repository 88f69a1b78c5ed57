#include <weft/io/array_reader.hpp>
#include <weft/io/arrays.hpp>
#include <weft/io/limits.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <map>

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little, "Weft's files are little-endian");

constexpr std::string_view npy_magic = "\x93NUMPY";

/// How the elements after a header are stored.
struct Storage {
  Shape shape{};
  /// NumPy's letter and size: "f4", "u1", ...
  std::string element{};
  bool big_endian = false;
  bool column_major = false;
};

template <class Stored>
Stored load(const char* bytes, bool big_endian) {
  std::array<char, sizeof(Stored)> raw{};
  std::copy_n(bytes, raw.size(), raw.begin());
  if (big_endian) std::reverse(raw.begin(), raw.end());
  return std::bit_cast<Stored>(raw);
}

Index column_major_position(Index position, const Shape& shape) {
  Index stored = 0;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    stored = stored * shape[axis] + position % shape[axis];
    position /= shape[axis];
  }
  return stored;
}

template <class Stored, class T>
Tensor read_as(InputFile& file, const Storage& storage) {
  const std::string bytes = file.read_exactly(storage.shape.size() * Index{sizeof(Stored)});
  file.require_end();
  Tensor tensor = Tensor::uninitialized({storage.shape, dtype_of<T>});
  Index position = 0;
  for (T& element : tensor.elements<T>()) {
    const Index stored =
        storage.column_major ? column_major_position(position, storage.shape) : position;
    const auto value = load<Stored>(bytes.data() + stored * sizeof(Stored), storage.big_endian);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): the format says that these bytes are signed.
    element = static_cast<T>(value);
    ++position;
  }
  return tensor;
}

Tensor read_elements(InputFile& file, const Storage& storage) {
  using std::int32_t;
  const std::map<std::string, Tensor (*)(InputFile&, const Storage&)> readers{
      {"b1", read_as<std::uint8_t, int32_t>}, {"u1", read_as<std::uint8_t, int32_t>},
      {"i1", read_as<std::int8_t, int32_t>},  {"u2", read_as<std::uint16_t, int32_t>},
      {"i2", read_as<std::int16_t, int32_t>}, {"u4", read_as<std::uint32_t, double>},
      {"i4", read_as<int32_t, int32_t>},      {"u8", read_as<std::uint64_t, double>},
      {"i8", read_as<std::int64_t, double>},  {"f4", read_as<float, float>},
      {"f8", read_as<double, double>}};
  const auto reader = readers.find(storage.element);
  if (reader == readers.end()) {
    fail("{} holds elements of type {}; Weft reads booleans, integers, float32 and float64",
         file.name(), in_quotes(storage.element));
  }
  double bound = 1;
  for (const Index size : storage.shape) bound *= static_cast<double>(std::max<Index>(size, 1));
  if (bound > static_cast<double>(limits::cells)) {
    fail("{} has shape {}, past the limit of {} elements", file.name(), storage.shape,
         limits::cells);
  }
  return reader->second(file, storage);
}

void add_axis(const InputFile& file, Shape& shape, Index size) {
  if (size < 0 || shape.rank() == Shape::max_rank) {
    fail("{} has a damaged shape, or more than {} axes", file.name(), Shape::max_rank);
  }
  shape.push_back(size);
}

/// The element type that the third byte of an IDX file names, or nothing.
std::string idx_element(std::string_view start) {
  const std::map<char, std::string> elements{{8, "u1"},  {9, "i1"},  {11, "i2"},
                                             {12, "i4"}, {13, "f4"}, {14, "f8"}};
  const bool is_idx =
      start.size() == 4 && start[0] == 0 && start[1] == 0 && elements.contains(start[2]);
  return is_idx ? elements.at(start[2]) : "";
}

Storage read_idx_header(InputFile& file) {
  const std::string start = file.read_exactly(4);
  Storage storage{.element = idx_element(start), .big_endian = true};
  for (int axis = 0; axis < static_cast<unsigned char>(start[3]); ++axis) {
    add_axis(file, storage.shape, load<std::uint32_t>(file.read_exactly(4).data(), true));
  }
  return storage;
}

/// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
Storage read_npy_header(InputFile& file) {
  const bool short_length = file.read_exactly(8)[6] == 1;
  const std::string length = file.read_exactly(short_length ? 2 : 4) + std::string(2, '\0');
  std::string header = file.read_exactly(
      std::min<Index>(load<std::uint32_t>(length.data(), false), limits::cell_bytes));
  std::erase(header, ' ');
  const auto between = [&](std::string_view before, char after) {
    const std::size_t start = header.find(before);
    if (start == std::string::npos) fail("{} is not a .npy file of plain numbers", file.name());
    const std::string rest = header.substr(start + before.size());
    return rest.substr(0, rest.find(after));
  };
  const std::string type = between("'descr':'", '\'');
  Storage storage{.element = type.empty() ? "" : type.substr(1),
                  .big_endian = type.starts_with('>'),
                  .column_major = between("'fortran_order':", ',').starts_with("True")};
  for (const std::string& text : split(between("'shape':(", ')'), ',')) {
    Index size = -1;
    std::from_chars(text.data(), text.data() + text.size(), size);
    if (!text.empty()) add_axis(file, storage.shape, size);
  }
  return storage;
}

}  // namespace

bool starts_as_array(InputFile& file) {
  return file.peek(6) == npy_magic || !idx_element(file.peek(4)).empty();
}

Tensor read_array(InputFile& file) {
  if (!starts_as_array(file)) fail("{} is neither an IDX nor a .npy file", file.name());
  return read_elements(file,
                       file.peek(6) == npy_magic ? read_npy_header(file) : read_idx_header(file));
}

Tensor read_array(const std::string& path) {
  InputFile file(path);
  return read_array(file);
}

void write_npy(const std::string& path, const Tensor& tensor) {
  std::string sizes;
  for (const Index size : tensor.shape()) sizes += fmt::format("{},", size);
  const std::string header =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}), }}",
                  is_float(tensor.dtype()) ? 'f' : 'i', element_bytes(tensor.dtype()), sizes);
  OutputFile file(path);
  file.write(npy_magic);
  file.write({"\x01\x00\xF6\x00", 4});  // Version 1.0, and 246 bytes that end the header at 256.
  file.write(fmt::format("{:<245}\n", header));
  file.write(
      {static_cast<const char*>(tensor.data()), static_cast<std::size_t>(tensor.type().bytes())});
  file.commit();
}

}  // namespace weft
