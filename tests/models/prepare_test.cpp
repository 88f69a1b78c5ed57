#include <fmt/ranges.h>

#include "support.hpp"

namespace weft::test {
namespace {

struct Prepared {
  explicit Prepared(std::string_view text, const DataOptions& options = {})
      : table(table_from(text)),
        schema(infer_schema(table, options, notices)),
        data(encode(schema, table, Targets::required, notices)) {}

  Numbers inputs_of(std::string_view text) {
    return encode(schema, table_from(text), Targets::unused, notices).x.to_vector<double>();
  }
  [[nodiscard]] std::string said() const { return fmt::format("{}", fmt::join(notices, "\n")); }

  Table table;
  Notices notices;
  Schema schema;
  Dataset data;
};

TEST_CASE("numbers are scaled, and categories become inputs of 0 and 1") {
  const std::string text = "size,colour,sex,y\n1,red,f,a\n3,blue,m,b\n?,green,f,a\n";
  CHECK(Prepared(text).data.x.to_vector<double>() ==
        Numbers{-1, 0, 0, 1, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0, 0});
  CHECK(Prepared(text, {.scale = Scaling::none}).data.x.at(10) == 2);
  CHECK(Prepared("x,y\n0,a\n1,b\n4,a\n", {.scale = Scaling::range}).data.x.to_vector<double>() ==
        Numbers{-1, -0.5, 1});
  CHECK(Prepared("vote,y\nyes,a\nno,b\n,a\n").schema.features().back().name == "vote=?");
}

TEST_CASE("timestamps keep their precision") {
  CHECK(Prepared("time,y\n1700000000000001,a\n1700000000000003,b\n").data.x.to_vector<double>() ==
        Numbers{-1, 1});
}

TEST_CASE("the task follows from the target") {
  CHECK(Prepared("x,y\n1,0\n2,1\n3,1\n").schema.task == Task::classify);
  CHECK(Prepared("x,y\n1,10\n2,25\n3,31\n").schema.task == Task::regress);
  CHECK(Prepared("x,y\n1,0\n2,1\n3,1\n", {.task = Task::regress}).schema.task == Task::regress);
  CHECK(Prepared("x,y\n1,10\n2,9\n").schema.labels() == std::vector<std::string>{"9", "10"});
  check_error([] { Prepared("x,y\n1,a\n2,a\n"); }, {"\"y\"", "nothing to learn"});
  check_error([] { Prepared("x,y\n1,a\n2,b\n", {.target = {"z"}}); },
              {"no column \"z\"", "\"x\", \"y\""});
}

TEST_CASE("rows without a target are left out of everything, and counted") {
  const Prepared prepared("x,y\n1,a\n1000,\n3,b\n");
  CHECK(prepared.data.x.to_vector<double>() == Numbers{-1, 1});
  check_contains(prepared.said(), {"1 row without a target"});
}

TEST_CASE("identifiers, dates and free text are left out, with a notice") {
  std::string text = "id,name,day,x,y\n";
  for (int i = 0; i < 30; ++i)
    text += fmt::format("{0},name {0},2024-01-0{1},{1},{2}\n", i, 1 + i % 3, i % 2);
  const Prepared prepared(text);
  CHECK(prepared.schema.width() == 1);
  check_contains(prepared.said(), {"\"id\" is left out", "\"name\" is left out", "holds dates"});
  CHECK(Prepared(text, {.categorical = {"name"}}).schema.width() == 31);
}

TEST_CASE("values keep their case, and an unseen one matches only if it is unambiguous") {
  Prepared prepared("c,y\nRed,a\nAB,b\nab,a\n");
  check_contains(prepared.said(), {"both \"AB\" and \"ab\""});
  CHECK(prepared.inputs_of("extra,C\n1,RED\n2,ab\n3,Ab\n4,pink\n") ==
        Numbers{0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0});
  check_contains(prepared.said(), {"2 values not seen in training", "\"Ab\""});
}

TEST_CASE("a column that is empty, or in another unit than in training, is pointed out") {
  const auto said_of = [](std::string_view text) {
    Prepared prepared("rate,price,y\n10%,$1,a\n30%,$3,b\n");
    prepared.notices.clear();
    prepared.inputs_of(text);
    return prepared.said();
  };
  CHECK(said_of("rate,price\n0.1,2\n").empty());
  check_contains(said_of("rate,price\n10,\u20AC2\n"), {"had % in training", "had $ in training"});
  check_contains(said_of("rate,price\n,1\n,2\n"), {"\"rate\": every value is missing"});
}

TEST_CASE("a saved schema prepares a table as the first one did") {
  const Table table = blobs(30, 3, 1);
  Notices notices;
  const Schema schema = infer_schema(table, {}, notices);
  const Folder folder;
  save_schema(schema, folder.path("schema"));
  const Schema loaded = load_schema(folder.path("schema"));
  CHECK(loaded.labels() == schema.labels());
  CHECK(identical(encode(loaded, table, Targets::unused, notices).x,
                  encode(schema, table, Targets::unused, notices).x));
  write_safetensors(folder.path("other"), {});
  check_error([&] { load_schema(folder.path("other")); }, {"other", "no schema"});
}

TEST_CASE("classes with a fraction are pointed out, whatever their sign") {
  const auto said_of = [](std::string_view text) {
    return Prepared(text, {.task = Task::classify}).said();
  };
  check_contains(said_of("x,y\n1,1.1\n2,2.5\n"), {"read as numbers"});
  check_contains(said_of("x,y\n1,-1.1\n2,-2.5\n"), {"read as numbers"});
  CHECK(said_of("x,y\n1,-1\n2,-1\n3,2\n4,2\n").empty());
}

TEST_CASE("a target of identifiers is refused") {
  std::string text = "x,name\n";
  for (int i = 0; i < 30; ++i) text += fmt::format("{0},name {0}\n", i);
  check_error([&] { Prepared{text}; }, {"\"name\"", "DataOptions::target"});
  CHECK(Prepared(text, {.target = {"name"}}).schema.outputs() == 30);
  CHECK(Prepared("x,y\n1,9007199254740993\n2,9007199254740992\n3,5\n").schema.outputs() == 3);
  check_error([] { Prepared("x,y\n1,9007199254740993\n2,5\n3,5\n"); }, {"too many digits"});
}

}  // namespace
}  // namespace weft::test
