#include <weft/io/text/names.hpp>

#include "dump.hpp"

namespace weft::test {
namespace {

TEST_CASE("other marks of a missing number") {
  for (const char* mark : {".", "***", "-", "\u2014", "..", "\\N"})
    check_read(fmt::format("x,y\n{0},a\n1.5,b\n{0},c\n{0},d\n3,e\n", mark),
               "x|y|/|'a'|/1.5|'b'|/|'c'|/|'d'|/3|'e'|/");
  check_read("x\n1.5\nNone\n3\n", "x|/1.5|/|/3|/");
  check_contains(notices_on("x\n1.5\n.\n3\n"), {"column \"x\"", "\".\""});
  // Among texts they are values.
  check_read("x,y,z\n+,None,1\n-,None,-\n-,2,1\n",
             "x|y|z|/'+'|'None'|'1'|/'-'|'None'|'-'|/'-'|'2'|'1'|/");
  std::string late = "x,y\n";
  for (int i = 0; i < 300'000; ++i) late += "-,.\n";
  const Table table = table_from(late + "2.5,z\n");
  CHECK(table["x"].numbers().back() == 2.5);
  CHECK(table["y"].text(0) == ".");
}

TEST_CASE("named marks and codes are missing, and a model keeps them") {
  const ReadOptions options{.missing = {"-200", "unknown"}};
  check_read("a;b;c\n-200,0;unknown;unknown\n1,5;x;unknown\n-200;y;4\n",
             "a|b|c|/|''||/1.5|'x'||/|'y'|4|/", options);
  check_error([] { dump(table_from("a;y\n1,5;2\n-99,9;3\n", {.missing = {"-99", "9"}})); },
              {"line 3", "with a point"});
  const Folder folder;
  Linear model;
  model.fit(table_from("x,y\n2,1.5\n-200,2.5\n6,3.5\n", options));
  CHECK(model.schema().inputs[0].mean == 4);
  model.save(folder.path("m"));
  CHECK(table_from("x\n-200\n", Model::load(folder.path("m"))->read_options())["x"].is_missing(0));
}

TEST_CASE("a comma or a point that could change a number is named") {
  const std::string picks = "p,y\n1,a\n\"1,2\",b\n2,a\n\"2,4\",b\n";
  check_refused(picks,
                {"line 3", "\"1,2\"", "a list", "decimal_mark = ','", "ReadOptions::categorical"});
  check_read(picks, "p|y|/1|'a'|/1.2|'b'|/2|'a'|/2.4|'b'|/", {.decimal_mark = ','});
  check_refused("p\ty\n1,2\ta\n1\tb\n2,3\ta\n2\tb\n1,3\ta\n3\tb\n1,2\ta\n", {"a list"});
  check_read("p,y\n\"1,5\",a\n\"2,25\",b\n3,a\n", "p|y|/1.5|'a'|/2.25|'b'|/3|'a'|/");
  check_read("p,q\n1,\"0,5\"\n\"1,2\",\"7,25\"\n2,3\n", "p|q|/1|0.5|/1.2|7.25|/2|3|/");
  check_refused("p;y\n1;a\n1,2;b\n2;a\n", {"a list"});
  check_read("p;y\n1;a\n1,5;b\n5;a\n", "p|y|/1|'a'|/1.5|'b'|/5|'a'|/");

  check_refused("p;y\n1,5;a\n2.125;b\n3,25;a\n", {"line 3", "2125 or 2.125"});
  check_refused("p;q\n1,5;2.125\n3,25;1.375\n", {"column \"q\"", "2125 or 2.125"});
  check_refused("p,y\n1.5,a\n\"2,125\",b\n3.25,a\n", {"line 3", "2125 or 2.125"});
  check_read("p;y\n1.000,5;a\n2.125;b\n1,500;a\n", "p|y|/1000.5|'a'|/2125|'b'|/1.5|'a'|/");
  check_read("p,y\n932.5,a\n\"1,040\",b\n", "p|y|/932.5|'a'|/1040|'b'|/");
  check_read("p;q\n1,5;987\n3,25;1.375\n", "p|q|/1.5|987|/3.25|1375|/");
}

TEST_CASE("a few numbers and a common word are grades") {
  std::string doors = "doors\n";
  for (int i = 0; i < 5; ++i) doors += "2\n3\n4\n5more\n";
  CHECK(table_from(doors)["doors"].levels().size() == 4);
}

TEST_CASE("numbers as accountants and Fortran write them") {
  check_read("x\n120.99-\n1.5D+01\n25d-1\n-.5d0\n", "x|/-120.99|/15|/2.5|/-0.5|/");
  check_read("x;y\n1.120,99-;5,00- \u20AC\n", "x|y|/-1120.99|-5|/");
  check_read("x\n284.35-\n289.8+\n", "x|/-284.35|/289.8|/");
  check_read("age,mark\n18-,1\n18-,1-\n65+,2\n", "age|mark|/'18-'|'1'|/'18-'|'1-'|/'65+'|'2'|/");
  check_read("seat,x\n12D3,-1-\n", "seat|x|/'12D3'|'-1-'|/");
}

TEST_CASE("whole numbers that a double would round stay apart") {
  check_read("shop\n1234567890123456788\n1234567890123456789\n",
             "shop|/'1234567890123456788'|/'1234567890123456789'|/");
  check_read("x\n9007199254740991\n25000000000000000000\n", "x|/9007199254740991|/2.5e+19|/");
  Linear model;
  model.fit(table_from("shop,y\n1234567890123456788,a\n1234567890123456789,b\n"));
  check_contains(model.predict(table_from("shop\n1234567890123456790\n")).notices.at(0),
                 {"not seen"});
}

TEST_CASE("texts that look the same are one value, and no letter is lost") {
  const Table table = table_from("Gro\u0308\u00DFe,y\ncaf\u00E9,1\ncafe\u0301,2\n");
  CHECK(table["GR\u00D6SSE"].levels() == std::vector<std::string>{"caf\u00E9"});
  check_read("y\nVie\xEC\x74\nNa", "y|/'Vi\u00E9t'|/'Na'|/", {.encoding = "windows-1258"});
}

TEST_CASE("stray quotes swallow no rows") {
  const std::string swallowing = "item,n\nnail,1\n\"pipe,2\nbolt,3\nrod 5\",4\n";
  check_refused(swallowing, {"line 3", "line 5", "ReadOptions::multiline"});
  CHECK(table_from(swallowing, {.multiline = true}).rows() == 2);
  check_refused("a,b,c\nx,\"y,z\nx,y\",z\nx,y,z\n", {"line 2", "rows of their own"});
  check_refused("n,item\n1,\"\n2,bolt\n3,\"\n4,rod\n", {"line 2", "rows of their own"});
  check_read("n,note\n1,\"Dear Sir,\nwell, yes\"\n", "n|note|/1|'Dear Sir,\nwell, yes'|/");
}

TEST_CASE("rows of empty cells can be kept") {
  check_read("a,b\n1,2\n,\n\n3,4\n,\n\n", "a|b|/1|2|/||/3|4|/||/", {.keeps_empty_rows = true});
  check_read("a\n\n1\n\"\"\n\n3\n\n", "a|/|/1|/|/|/3|/", {.keeps_empty_rows = true});
}

TEST_CASE("a list is cut only at commas that are in no name") {
  const NameFinder finder({"price, net", "price", "size", "a,b,c"});
  CHECK(finder.names_in({"size,PRICE, net", "a,b,c,price", "a, b"}) ==
        std::vector<std::string>{"size", "PRICE, net", "a,b,c", "price", "a", "b"});
}

TEST_CASE("a sign alone is no formula, and other text is guarded with a notice") {
  const Folder folder;
  CHECK(write_csv(folder.path("out"), {{Column::of_text("y", {"+", "-"})}}).empty());
  CHECK(contents_of(folder.path("out")) == "y\n+\n-\n");
  const Table risky{{Column::of_text("y", {"=a", "+b"})}};
  check_contains(write_csv(folder.path("out"), risky).at(0),
                 {"\"=a\"", "WriteOptions::exact_text"});
  CHECK(write_csv(folder.path("out"), risky, {.exact_text = true}).empty());
  CHECK(contents_of(folder.path("out")) == "y\n=a\n+b\n");
}

}  // namespace
}  // namespace weft::test
