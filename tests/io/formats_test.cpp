#include <zlib.h>

#include "dump.hpp"

namespace weft::test {
namespace {

using namespace std::string_literals;

TEST_CASE("columns parted by spaces") {
  const std::string clean = "a|b|c|/1.5|-2|'x'|/0.25|30|'z'|/";
  for (const char* file :
       {"a b c\n1.5 -2 x\n0.25 30 z\n", "   a     b  c \n 1.50   -2  x\n 0.25   30  z  \n\n",
        "a b c\n1.5e+00 -2.0e+00\tx\n2.5e-01 3.0e+01\tz\n", "a\tb\tc\n1.5\t\t-2\tx\n0.25\t30\tz\n",
        "\"a\" \"b\" \"c\"\n1.5 -2 \"x\"\n0.25 30 \"z\"\n", "a b c\n1,5 -2,0 x\n0,25 30,0 z\n",
        "Trial 7, second day of May\na b c\n1.5 -2 x # odd\n0.25 30 z\n",
        "# from the bench\n# a b c\n1.5 -2 x\n0.25 30 z\n"})
    check_read(file, clean);
  check_read("18.0   8  307.0\t\"ford, \\\"t\\\"\"\n15.5   ?  350.0\t\"buick 320\"\n",
             "x1|x2|x3|x4|/18|8|307|'ford, \"t\"'|/15.5||350|'buick 320'|/");
  check_read("sky wind\nsunny weak\nrain strong\n", "sky|wind|/'sunny'|'weak'|/'rain'|'strong'|/");
  check_contains(notices_on("a b\n1.5 2\n"), {"2 columns parted by spaces"});
  check_refused("a b c\n1.5 2 3\n4.5 5\n6.5 7 8\n", {"line 3", "2 cells"});
}

TEST_CASE("a space may also be within a cell") {
  check_read("week sold\n1 113\n2 116\n3 119\n", "week|sold|/1|113|/2|116|/3|119|/");
  check_read("sold\n1 113\n1 116\n2 119\n", "sold|/1113|/1116|/2119|/");
  check_read("units sold\n987\n1 116\n", "units sold|/987|/1116|/");
  check_read("units sold\n1 113\n2 003\n3 119\n", "units sold|/1113|/2003|/3119|/");
  check_read("age weight\n25 143\n23 212\n", "age|weight|/25|143|/23|212|/");
  check_read("658 485 634\n807 242 345\n", "x1|x2|x3|/658|485|634|/807|242|345|/");
  check_read("day\tsize 2\n3 4\ta\n1 2\tb\n", "day|size 2|/'3 4'|'a'|/'1 2'|'b'|/");
  check_read("yy mm v\n21 01 101\n21 02 102\n", "yy|mm|v|/21|1|101|/21|2|102|/");
  check_refused("day units sold\n1 101\n2 102\n3 103\n4 104\n5 105\n", {"ReadOptions::separator"});
  check_refused("5.1 3.5 New York\n4.9 3.0 Paris\n4.7 3.2 Rome\n4.6 3.1 Paris\n",
                {"line 1", "4 cells"});
  const std::string either = "units sold\n2 113\n1 116\n2 119\n";
  check_refused(either, {"line 2", "\"2 113\"", "ReadOptions::separator"});
  check_read(either, "units sold|/2113|/1116|/2119|/", {.separator = no_separator});
  check_read(either, "units|sold|/2|113|/1|116|/2|119|/", {.separator = ' '});
  check_read("home\nFlat 3\nFlat 9\n", "home|/'Flat 3'|/'Flat 9'|/");
  check_read("home town\nNew York\n", "home town|/'New York'|/", {.categorical = {"home town"}});
  check_read("room no\tprice\nFlat 3\t5\n", "room no|price|/'Flat 3'|5|/");
  check_read("pixels,y\n1 2 3,a\n4 5 6,b\n", "pixels|y|/'1 2 3'|'a'|/'4 5 6'|'b'|/");
}

TEST_CASE("SOM_PAK and LVQ_PAK") {
  check_read("2\n# a note\n1.5 x A\n3 4\n5 6 B C\n", "x1|x2|label|/1.5||'A'|/3|4|''|/5|6|'B C'|/");
  check_read("# codebook\n2 hexa 1 2 bubble\n#n len wid\n1 2\n3 4\n", "len|wid|/1|2|/3|4|/");
  check_read("1\n5 0\n7 1\n", "x1|label|/5|'0'|/7|'1'|/");
  check_refused("2\n1 2 a\n3\n5 6 b\n", {"line 3", "fewer than the 2"});
  check_refused("2\n1 2 a weight=3\n", {"line 2", "weight=3"});
}

TEST_CASE("libsvm's sparse lines") {
  check_read("# note\n+1 1:0.5 3:2 # why\n-1 qid:7 2:1e-1\n\n-1\n",
             "x1|x2|x3|label|/0.5|0|2|1|/0|0.1|0|-1|/0|0|0|-1|/");
  check_read("2.5 0:1 1:4\n", "x0|x1|label|/1|4|2.5|/");
  check_read("1:4 2:5\n", "x1|x2|x3|label|/4|5|0||/", {.numeric = {"x3"}});
  check_read("1 1:-200 2:5\n", "x1|x2|label|/|5|1|/", {.missing = {"-200"}});
  check_read("5.5 10:30\n6.5 11:15\n", "x1|x2|/5.5|'10:30'|/6.5|'11:15'|/");
  check_refused("1 1:1 2:2\n0 1:1 2:x\n", {"line 2", "\"2:x\""});
  check_refused("1 1:1 1:2\n", {"line 1", "twice"});
  check_refused("1,2 1:1 2:2\n", {"several labels"});
  check_refused("1 1:1 99999999999:2\n", {"limit", "columns"});
  std::string wide;
  for (int row = 0; row < 20'000; ++row) wide += "1 1:1 90000:1\n";
  check_refused(wide, {"limit", "cells"});
}

TEST_CASE("R's row names") {
  const std::string clean = "rownames|a|y|/1|0.5|'p'|/2|0.75|'q'|/";
  check_read("\"a\"\t\"y\"\n\"1\"\t0.5\t\"p\"\n\"2\"\t0.75\t\"q\"\n", clean);
  check_read("     a y\n1 0.50 p\n2 0.75 q\n", clean);
  check_read("\"a\" \"y\"\n\"Mazda RX4\" 21.5 6\n\"Datsun\" 22.8 4\n",
             "rownames|a|y|/'Mazda RX4'|21.5|6|/'Datsun'|22.8|4|/");
  check_read("\"a\",\"y\"\n\"17\",1,6\n\"5\",2,4\n", "rownames|a|y|/17|1|6|/5|2|4|/");
  check_read("\"x\"\n\"1\" 113\n\"2\" 116\n", "rownames|x|/1|113|/2|116|/");
  check_contains(notices_on("a;y\n1;5;p\n2;7;q\n"), {"one name short"});
  check_read("a y\n5 1.5 2\n2 2.5 4\n", "rownames|a|y|/5|1.5|2|/2|2.5|4|/");
  check_read(" a y\n0 1.5 2\n3 2.5 4\n", "rownames|a|y|/0|1.5|2|/3|2.5|4|/");
  // Decimal commas, or a name that was forgotten.
  check_refused("x,y\n7,5,a\n3,25,b\n", {"line 2", "3 cells"});
  check_refused("a\tb\n0.3\t0.4\tyes\n0.1\t0.2\tno\n", {"line 2", "3 cells"});
}

TEST_CASE("comment lines") {
  const std::string clean = "a|b|y|/1.5|2|3|/4|5.5|6|/";
  for (const char* file :
       {"# in May, bench 2, by hand\na,b,y\n1.5,2,3\n4,5.5,6\n",
        "#in May,bench 2,by hand\na,b,y\n1.5,2,3\n4,5.5,6\n",
        "a,b,y\n# kg, m, s\n1.5,2,3\n#7,8,9\n# a \"quote,\"that stays open\n4,5.5,6\n#\n",
        "% gr\xF6\xDF\n# a,b,y\n1.5,2,3\n  # indented\n4,5.5,6\n",
        "a,b,y\n#kg,m,s\n1.5,2,3\n######\n4,5.5,6\n"})
    check_read(file, clean);
  check_contains(notices_on("a,b\n1,2\n#3,4\n#5,6\n7,8\n"), {"line 3", "comment", "1 more"});
  check_read("ink,n\n#ff0000,3\n# mixed, by eye\n#N/A,4\nred,5\n",
             "ink|n|/'#ff0000'|3|/''|4|/'red'|5|/");
  check_read("# id,ink\nk1,blue\nk2,red\n", "id|ink|/'k1'|'blue'|/'k2'|'red'|/");
  check_read("item,size\npen,L\n# 2 pencil,S\n# see, below\n",
             "item|size|/'pen'|'L'|/'# 2 pencil'|'S'|/");
  for (const char* file : {"a y\n--- ---\n1.5 2\n", "|a|y|\n|---|:--|\n|1.5|2|\n",
                           "%made here\n%a y\n1.5 2\n", "# a, y\n1.5 2\n"})
    check_read(file, "a|y|/1.5|2|/");
  check_read("# of rooms,y\n# note\n1.5,2\n", "# of rooms|y|/1.5|2|/");
  check_read("# measured in May, by hand\n1.5,0.25\n", "x1|x2|/1.5|0.25|/");
  check_read("# made by hand\n1.5 2 0.25\n", "x1|x2|x3|/1.5|2|0.25|/");
  check_read("#,n\n#1,3\n#2,4\n", "#|n|/'#1'|3|/'#2'|4|/");
  check_read("# of rooms,price\n3,1.5\n4,2.5\n", "# of rooms|price|/3|1.5|/4|2.5|/");
  check_refused("a,b\n1,2\n#DIV/0!,3\n4,5\n", {"line 3", "#DIV/0!"});
  check_refused("a,b\nx,2\n#caf\xE9,3\n", {"line 3", "ReadOptions::encoding"});
  CHECK(table_from("# a,b\n1.5,2\n3,4\n")["# a"].numbers()[0] == 1.5);
}

TEST_CASE("a table without a header") {
  check_read("0.5,7,1\n0.25,9,0\n", "x1|x2|x3|/0.5|7|1|/0.25|9|0|/");
  check_read("0,0,0\n0,1,1\n", "x1|x2|x3|/0|0|0|/0|1|1|/");
  check_read("1,2\n2,4\n3,6\n", "x1|x2|/1|2|/2|4|/3|6|/");
  check_read("5,3,rose\n4,2,iris\n6,1,rose\n", "x1|x2|x3|/5|3|'rose'|/4|2|'iris'|/6|1|'rose'|/");
  check_read("2020-01-01,112\n2020-01-02,118\n", "x1|x2|/'2020-01-01'|112|/'2020-01-02'|118|/");
  check_read("1.5,,,\n2.5,3,1,7\n4,5,2,9\n", "x1|x2|x3|x4|/1.5||||/2.5|3|1|7|/4|5|2|9|/");
  check_read("1.5,.,2\n2.5,3,1\n4,5,2\n", "x1|x2|x3|/1.5||2|/2.5|3|1|/4|5|2|/");
  check_read(",,a\n4.7,3,a\n4.2,2,a\n", "x1|x2|x3|/||'a'|/4.7|3|'a'|/4.2|2|'a'|/");
  check_read("0 1\n0.1 1.2\n0.2 1.5\n", "x1|x2|/0|1|/0.1|1.2|/0.2|1.5|/");
  check_read(",\nM,1\n", "x1|x2|/''||/'M'|1|/",
             {.categorical = {"x1"}, .numeric = {"x2"}, .keeps_empty_rows = true});
  check_contains(notices_on("0.5,7\n0.25,9\n"), {"line 1", "x1, x2", "header = true"});
  for (const char* names :
       {"2019,2020,2021\n1,2,3\n4,5,6\n", "land,2019,2021\nZA,1.5,2\nNO,3,4\n",
        "0,1,2\n7,5,3\n1,9,2\n", "2020\n3\n4\n", "gene,0.5,1,2\ng1,1.2,0.3,2.5\ng2,0.4,1.9,3.1\n",
        "400.5,401,401.5\n0.1,0.3,0.2\n0.4,0.1,0.3\n", "731,12,5044\n0.1,0.3,0.2\n0.4,0.1,0.3\n",
        "0.5,0.25,0.7,oops\n0.1,0.3,0.2,1\n0.4,0.1,0.3,2\n"})
    check_refused(names, {"line 1", "header = false", "header = true"});
}

TEST_CASE("a format that is not read is named") {
  check_refused("PAR1\x15\x04\x15\x10"s, {"Parquet"});
  check_refused("PK\x03\x04" + std::string(26, '\0') + "arr_0.npy", {".npz"});
  check_refused("PK\x03\x04" + std::string(26, '\0') + "xl/book.xml", {"workbook"});
  check_refused("\x89HDF\r\n", {"HDF5"});
  check_refused("BZh91AY&SY", {"bzip2", "unpack"});
  check_refused("[{\"a\": 1}]", {"JSON"});
  check_read("PAR1,PAR2\n1,2\n", "PAR1|PAR2|/1|2|/");
}

TEST_CASE("gzip members follow each other, and nothing else may") {
  const auto packed = [](const char* text) {
    const Folder folder;
    gzFile file = gzopen(folder.path("gz").c_str(), "wb");
    gzputs(file, text);
    gzclose(file);
    return contents_of(folder.path("gz"));
  };
  check_read(packed("a\n1\n") + packed("") + packed("2\n"), "a|/1|/2|/");
  check_refused(packed("a\n1\n") + "2\n3\n", {"after its gzip data"});
  check_refused(packed("a\n1\n") + "2", {"after its gzip data"});
}

TEST_CASE("ARFF as Weka reads it") {
  check_read(
      "% gr\xF6\xDF\n@relation r\n@attribute s string % caf\xE9\n@attribute n {'?', NA, ' a', "
      "'b\\101\\351'}\n"
      "@attribute d date \"dd.MM.yyyy 'at' HH:mm\"\n@data\n"
      "NA,'?','01.02.2003 at 10:05'\n'?',?,?\n?,' a',?\n{1 'b\\101\\351'}\n",
      "s|n|d|/'NA'|'?'|'2003-02-01 10:05:00'|/'?'|''|''|/''|' a'|''|/'(left "
      "out)'|'bA\u00E9'|'1970-01-01'|/");
  const auto date = [](const std::string& pattern, const std::string& text) {
    return table_from("@relation r\n@attribute d date '" + pattern + "'\n@data\n'" + text +
                      "'\n")["d"]
        .text(0);
  };
  CHECK(date("MM/dd/yyyy", "02/01/2003") == "2003-02-01");
  CHECK(date("yyyyMMddHHmm", "200302011830") == "2003-02-01 18:30:00");
  CHECK(date("EEE, d MMM yyyy h:mm:ss.SSS a Z", "Sat, 1 Feb 2003 6:30:01.250 PM +0100") ==
        "2003-02-01 18:30:01.250+0100");
  check_error([&] { date("MM/dd/yyyy", "13/01/2003"); }, {"line 4", "MM/dd/yyyy"});
  check_refused("@relation r\n@attribute s string\n@data\n'5% caf\xE9'\n",
                {"line 4", "ReadOptions::encoding"});
}

}  // namespace
}  // namespace weft::test
