#include "support.hpp"

#include <weft/graph/codegen/generator.hpp>
#include <weft/graph/kernels/instruction_set.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>

namespace weft::test {

Tensor random_tensor(const Shape& shape, std::uint64_t seed, DType dtype, double low, double high) {
  Random random(seed);
  return init::uniform(low, high)(shape, random).cast(dtype);
}

Tensor random_labels(Index rows, Index classes, std::uint64_t seed) {
  return random_tensor({rows}, seed, DType::i32, 0, static_cast<double>(classes));
}

Value vector_in(Graph graph, const Numbers& numbers) {
  return graph.parameter(graph.unused_name("x"),
                         Tensor::from(numbers, {numbers.size()}).cast(graph.dtype()));
}

Numbers numbers_of(const Value& value) { return compile({}, {value})()[0].to_vector<double>(); }

const compiler::Plan& plan_of(const Program& program, Index rows) {
  return compiler::inside(*program.plan(rows));
}

double gap(const Numbers& actual, const Numbers& expected) {
  double largest = actual.size() == expected.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    const double difference =
        std::abs(actual[i] - expected[i]) / std::max(1.0, std::abs(expected[i]));
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

double gap(const Tensor& actual, const Tensor& expected) {
  return actual.shape() == expected.shape()
             ? gap(actual.to_vector<double>(), expected.to_vector<double>())
             : INFINITY;
}

void check_contains(const std::string& text, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    CHECK_MESSAGE(text.find(word) != std::string::npos,
                  fmt::format("'{}' is not in: {}", word, text));
  }
}

bool generates_code() {
  codegen::Routines none;
  return codegen::Generator(none).is_available();
}

std::vector<std::string> sets_with_fma() {
  std::vector<std::string> sets = instruction_sets();
  std::erase_if(sets, [](const std::string& set) {
    return set == "SCALAR" || set == "Scalar" || set == "EMU128" || set.starts_with("SS");
  });
  return sets;
}

bool same_bits(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type()) return false;
  const auto same = [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return identical(a, b) || std::ranges::equal(a.to_vector<double>(), b.to_vector<double>(), same);
}

void check_error(const std::function<void()>& action,
                 std::initializer_list<std::string_view> words) {
  std::string message = "nothing was thrown";
  try {
    action();
  } catch (const Error& error) {
    message = error.what();
  }
  check_contains(message, words);
}

void check_ok(const Report& report) { CHECK_MESSAGE(report.ok(), to_string(report)); }

Folder::Folder() : root_(std::filesystem::temp_directory_path() / "weft-test-XXXXXX") {
  REQUIRE(mkdtemp(root_.data()) != nullptr);
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string Folder::write(const std::string& name, std::string_view bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

Index Folder::files() const {
  return std::distance(std::filesystem::directory_iterator(root_), {});
}

std::string contents_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Table table_from(std::string_view text, const ReadOptions& options) {
  return read_table(Folder().write("table.csv", text), options);
}

std::string shipped(const std::string& name) {
  return WEFT_SOURCE "/examples/data/" + name + ".csv";
}

Table blobs(Index rows, Index classes, std::uint64_t seed, double spread) {
  Random random(seed);
  Numbers a;
  Numbers b;
  std::vector<std::string> labels;
  for (Index row = 0; row < rows; ++row) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(row % classes) / static_cast<double>(classes);
    a.push_back(3 * std::cos(angle) + spread * random.normal());
    b.push_back(3 * std::sin(angle) + spread * random.normal());
    labels.push_back(fmt::format("c{}", row % classes));
  }
  return {
      {Column::of_numbers("a", a), Column::of_numbers("b", b), Column::of_text("class", labels)}};
}

}  // namespace weft::test
