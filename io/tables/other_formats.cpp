#include <weft/graph/error.hpp>
#include <weft/io/tables/other_formats.hpp>

#include <array>

namespace weft {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view format;
  std::string_view remedy = "save the table as CSV";
  std::size_t offset = 0;
};

constexpr std::string_view unpack = "unpack it first, or pack it with gzip";
constexpr std::string_view zip_magic = "PK\x03\x04";

constexpr std::array signatures{
    Signature{"PAR1\x15", "a Parquet file"},
    Signature{"ARROW1\0"sv, "an Arrow or Feather file"},
    Signature{"FEA1\0"sv, "a Feather file"},
    Signature{"Obj\x01", "an Avro file"},
    Signature{"\x89HDF", "an HDF5 file"},
    Signature{"CDF\x01", "a NetCDF file"},
    Signature{"CDF\x02", "a NetCDF file"},
    Signature{"SQLite format 3", "an SQLite database"},
    Signature{"\xD0\xCF\x11\xE0", "an Excel workbook"},
    Signature{zip_magic, "a workbook or a zip archive"},
    Signature{"MATLAB 5.0 MAT", "a MATLAB file"},
    Signature{"MATLAB 7.3 MAT", "a MATLAB file"},
    Signature{"RDX2\nX\n", "an RData file"},
    Signature{"RDX3\nX\n", "an RData file"},
    Signature{"X\n\0\0\0"sv, "an RDS file"},
    Signature{"$FL2@(#)", "an SPSS file"},
    Signature{"$FL3@(#)", "an SPSS file"},
    Signature{"<stata_dta>", "a Stata file"},
    Signature{"HEADER RECORD*******", "a SAS transport file"},
    Signature{.bytes = "\xC2\xEA\x81\x60", .format = "a SAS file", .offset = 12},
    Signature{"\x80\x02", "a Python pickle"},
    Signature{"\x80\x03", "a Python pickle"},
    Signature{"\x80\x04\x95", "a Python pickle"},
    Signature{"\x80\x05\x95", "a Python pickle"},
    Signature{"%PDF-", "a PDF document"},
    Signature{"%%MatrixMarket", "a Matrix Market file"},
    Signature{"{\"", "JSON"},
    Signature{"{\n", "JSON"},
    Signature{"{\r", "JSON"},
    Signature{"[{", "JSON"},
    Signature{"[[", "JSON"},
    Signature{"[\n", "JSON"},
    Signature{"[\r", "JSON"},
    Signature{"<?xml", "XML"},
    Signature{"<!DOCTYPE", "an HTML page"},
    Signature{"<!doctype", "an HTML page"},
    Signature{"<html", "an HTML page"},
    Signature{"version https://git-lfs", "a Git LFS pointer", "fetch the file with git lfs pull"},
    Signature{"\0\0\0\0{\""sv, "a model or another safetensors file", "name a table here", 4},
    Signature{"1AY&SY", "a bzip2 archive", unpack, 4},
    Signature{"\xFD\x37zXZ", "an xz archive", unpack},
    Signature{"\x28\xB5\x2F\xFD", "a Zstandard archive", unpack},
    Signature{"\x1F\x9D", "a compress (.Z) archive", unpack},
    Signature{"7z\xBC\xAF", "a 7-Zip archive", unpack},
    Signature{"Rar!\x1A", "a RAR archive", unpack},
    Signature{"ustar\0"sv, "a tar archive", "unpack it first", 257},
    Signature{"ustar  \0"sv, "a tar archive", "unpack it first", 257},
};

}  // namespace

void refuse_other_formats(InputFile& file) {
  const std::string_view start = file.peek(512);
  const auto refuse = [&](std::string_view format, std::string_view remedy) {
    fail("{} is {}, which Weft does not read; {}", file.name(), format, remedy);
  };
  if (start.starts_with(zip_magic) && start.find(".npy") != std::string_view::npos)
    refuse("a NumPy .npz archive", "unzip it, and name the .npy files in it");
  for (const auto& [bytes, format, remedy, offset] : signatures) {
    if (offset <= start.size() && start.substr(offset).starts_with(bytes)) refuse(format, remedy);
  }
}

}  // namespace weft
