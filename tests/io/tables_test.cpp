#include <weft/io/limits.hpp>
#include <weft/io/output_file.hpp>

#include <zlib.h>

#include "dump.hpp"

namespace weft::test {
namespace {

using namespace std::string_literals;

TEST_CASE("a file as people save it reads like a clean one") {
  const std::string clean = "a|b|c|/1234.5|-2|'x y'|/0.25||'z'|/";
  const std::vector<std::string> files{
      "a,b,c\n1234.5,-2,x y\n0.25,,z\n",
      "a,b,c\r\n1234.5,-2,x y\r\n0.25,?,z",
      "a,b,c\r1234.5,-2,x y\r0.25,NA,z\r",
      "\uFEFF\"a\",\"b\",\"c\"\n\"1,234.5\",\"-2\",\"x y\"\n\".25\",\"\",\"z\"\n",
      "a\tb\tc\n1234.5\t-2\tx y\n0.25\t\tz\n",
      "a;b;c\n1.234,5;-2;x y\n0,25;;z\n",
      "sep=;\na;b;c\n1\u00A0234,5;\u22122;x\u00A0y\n2,5E-1;;z\n",
      " a , b , c \n\n 1234.5 , -2 , x y \n,,\n 0.25 , , z \n\n",
      "a,b,c,,\n1234.5,-2,x y,,\n0.25,,z,,\n",
      "a,b,c\n1234.5,-2,x y,\n0.25,,z,\n",
      "Results, spring\n\na,b,c\n1234.5,-2,x y\n0.25,,z\n",
      "Results,,\n,,\na,b,c\n$1234.5,(2),x y\n$0.25,,z\n",
      ("% note\n@RELATION r\n@attribute a real\n@attribute b integer\n"
       "@attribute 'c' {z, 'x y'}\n@data\n1234.5,-2,'x y'\n{0 0.25, 1 ?}\n"),
  };
  for (const std::string& file : files) CHECK_MESSAGE(dump(table_from(file)) == clean, file);
}

TEST_CASE("quotes, encodings, gzip and options") {
  CHECK(dump(table_from("a\n\"x,\"\"y\"\"\nz\"\n5\" pipe\n")) == "a|/'x,\"y\"\nz'|/'5\" pipe'|/");
  CHECK(dump(table_from("a,b\n1,caf\xE9\n", {.encoding = "windows-1252"})) ==
        "a|b|/1|'caf\u00E9'|/");
  CHECK(dump(table_from("\xFF\xFE"
                        "a\0\n\0"
                        "1\0"s,
                        {.encoding = "utf-16"})) == "a|/1|/");
  CHECK(dump(table_from("1,x\n", {.header = false})) == "x1|x2|/1|'x'|/");
  CHECK(dump(table_from("0,1\n5,6\n", {.header = true})) == "0|1|/5|6|/");
  CHECK(dump(table_from("zip,p\n007,12.5%\n", {.categorical = {"ZIP"}})) == "zip|p|/'007'|0.125|/");
  CHECK(dump(table_from("a;b\n1.234;x\n", {.decimal_mark = ','})) == "a|b|/1234|'x'|/");

  const Folder folder;
  gzFile packed = gzopen(folder.path("t.gz").c_str(), "wb");
  gzputs(packed, "a\n1\n");
  gzclose(packed);
  CHECK(dump(read_table(folder.path("t.gz"))) == "a|/1|/");
  const std::string bytes = contents_of(folder.path("t.gz"));
  check_refused(bytes.substr(0, bytes.size() - 5), {"gzip", "cut short"});
}

TEST_CASE("an ambiguous file gets a message with the line, the column and the remedy") {
  check_refused("1,2,x\n3,4,y\n", {"line 1", "header = false"});
  check_refused("y,n\nn,n\ny,y\n", {"line 1", "header = false"});
  check_refused("a,b\nkg,m\n1,2\n3,4\n", {"line 2", "column \"a\"", "units"});
  check_refused("a,income\n1,5\n2,12k\n3,7\n",
                {"line 3", "column \"income\"", "\"12k\"", "ReadOptions::categorical"});
  check_refused("a,b,c\n1,2,3\n4,5\n6,7,8\n", {"line 3", "column \"c\"", "complete the row"});
  check_refused("a,b\n1,2\n3,4,5\n6,7\n", {"line 3", "3 cells"});
  check_refused("a;b\n1.234;x\n", {"line 2", "1234 or 1.234", "ReadOptions::decimal_mark"});
  check_refused("a,b\n\"1,5\",x\n2.5,y\n3.5,z\n", {"line 2", "decimal mark"});
  check_refused("a,b\n5%,x\n6,y\n", {"line 3", "unit"});
  check_refused("a,b\nx,1\n\"y,2\n\"z\",3\n", {"line 3", "quote"});
  check_refused("a,b\nx,1\ny,2\nTotal,3\n", {"line 4", "totals"});
  check_refused("a,a\n1,2\n", {"two columns named \"a\""});
  check_refused("a,b\n1,x\n2,caf\xE9\n", {"line 3", "ReadOptions::encoding"});
  check_refused("", {"empty"});
  check_refused("@relation r\n@attribute a {x}\n@data\ny\n", {"line 4", "\"y\"", "declared"});
  check_refused("@relation r\n@attribute a relational\n", {"line 2", "relational"});
}

TEST_CASE("a stray word is found far down a file, and matters only if its column is used") {
  std::string text = "a,b\n";
  for (int i = 0; i < 300'000; ++i) text += "1.5,2.5\r\n";
  const Table table = table_from(text + "3,oops\n");
  CHECK(table["a"].numbers().size() == 300'001);
  check_error([&] { table["b"].require_usable(); }, {"line 300002", "oops"});
}

TEST_CASE("a row of empty cells is pointed out only if others follow it") {
  check_contains(table_from("a,b\n1,2\n,\n3,4\n").notices.at(0), {"line 3", "skipped"});
  CHECK(table_from("a,b\n1,2\n\n3,4\n,\n").notices.empty());
}

TEST_CASE("input past a limit is refused") {
  check_refused(std::string(limits::columns, ',') + "a\n", {"limit", "columns"});
  check_refused("a,b\n1," + std::string(limits::cell_bytes + 1, 'x'), {"line 2", "limit"});
  check_refused(std::string(limits::row_bytes + 100'000, 'x'), {"line 1", "limit"});
  check_refused("a\n" + std::string(limits::blank_lines_in_a_row + 1, '\n'), {"blank lines"});
  check_refused("\0\0\x08\x02\x7F\xFF\xFF\xFF\x7F\xFF\xFF\xFF"s, {"limit"});
  std::string names = "name\n";
  for (Index i = 0; i <= limits::levels; ++i) names += fmt::format("n{}\n", i);
  CHECK(table_from(names)["name"].kind() == Column::Kind::too_varied);
}

TEST_CASE("text that a spreadsheet would run stays text") {
  const Folder folder;
  write_csv(folder.path("out.csv"),
            {{Column::of_text("=name", {"=1+1", "-1", "@x", "+a,b", "a;=b", "-2+3"})}});
  CHECK(contents_of(folder.path("out.csv")) ==
        "'=name\n'=1+1\n-1\n'@x\n\"'+a,b\"\n\"a;=b\"\n'-2+3\n");
}

TEST_CASE("IDX and .npy") {
  const Folder folder;
  const std::string images =
      folder.write("images", "\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x02\x01\x02\x03\xFF"s);
  const std::string labels = folder.write("labels", "\0\0\x0B\x01\0\0\0\x02\x01\0\xFF\xFF"s);
  CHECK(dump(read_table(images, {.labels = labels})) == "x1|x2|label|/1|2|256|/3|255|-1|/");
  check_error([&] { read_array(folder.write("short", contents_of(images).substr(0, 18))); },
              {"cut short"});

  for (const Tensor& tensor :
       {random_tensor({2, 3}, 1), random_tensor({}, 2, DType::f64), random_labels(5, 9, 3)}) {
    write_npy(folder.path("a.npy"), tensor);
    CHECK(identical(read_array(folder.path("a.npy")), tensor));
  }
  const std::string header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }\n";
  const std::string by_columns =
      "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + "\1\4\2\5\3\6";
  CHECK(to_string(read_array(folder.write("f.npy", by_columns))) == "[[1, 2, 3], [4, 5, 6]]");
}

TEST_CASE("a graph's variables save and load by name, all or none") {
  const auto network = [](std::uint64_t seed, Index outputs) {
    Graph g(DType::f32, seed);
    dense(dense(g.input("x", {batch, 2}), 3, "a"), outputs, "b");
    return g;
  };
  const Folder folder;
  const Graph saved = network(1, 4);
  save_variables(saved, folder.path("weights"));
  const auto first_layer = [](const Graph& g) { return g.read(g.variable("a.weight")); };
  const Graph same = network(2, 4);
  load_variables(same, folder.path("weights"));
  CHECK(identical(first_layer(same), first_layer(saved)));
  const Graph other = network(2, 5);
  check_error([&] { load_variables(other, folder.path("weights")); },
              {"b.weight", "[3, 5]", "[3, 4]"});
  CHECK(!identical(first_layer(other), first_layer(saved)));
}

TEST_CASE("a shape that is no list is refused") {
  const std::string header = R"({"w":{"dtype":"F32","shape":1,"data_offsets":[0,4]}})";
  const std::string bytes =
      static_cast<char>(header.size()) + std::string(7, '\0') + header + "1234";
  check_error([&] { read_safetensors(Folder().write("w", bytes)); }, {"damaged", "not in a list"});
}

TEST_CASE("a file that is not committed leaves the old one whole") {
  const Folder folder;
  const std::string path = folder.write("file", "old");
  OutputFile(path).write("new");
  CHECK(contents_of(path) == "old");
  CHECK(folder.files() == 1);
  check_error([&] { write_file(folder.path("no/such/folder"), ""); },
              {"cannot write", "no/such/folder"});
}

TEST_CASE("one column, unnamed index columns and empty first rows") {
  CHECK(dump(table_from("sales\n112,2\n118\n1.132,5\n")) == "sales|/112.2|/118|/1132.5|/");
  CHECK(dump(table_from("x\n1.234\n2.345\n")) == "x|/1.234|/2.345|/");
  check_refused("x\n987\n1.024\n", {"could be 1.024 or 1024"});
  CHECK(dump(table_from(",,a,y\np,q,1,2\nr,s,3,4\n")) ==
        "unnamed 1|unnamed 2|a|y|/'p'|'q'|1|2|/'r'|'s'|3|4|/");
  check_contains(table_from("a,b\n,\n1,2\n").notices.at(0), {"line 2", "is empty"});
}

TEST_CASE("NA and Total can be plain values") {
  CHECK(dump(table_from("land,n\nZA,NA\nNA,2\nTotal,3\n", {.literal = {"NA", "Total"}})) ==
        "land|n|/'ZA'||/'NA'|2|/'Total'|3|/");
  CHECK(dump(table_from("@relation r\n@attribute land {NA, ZA}\n@data\nNA\n?\n")) ==
        "land|/'NA'|/''|/");
}

}  // namespace
}  // namespace weft::test
