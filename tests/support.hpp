#pragma once

#include <weft/graph/compile/plan.hpp>
#include <weft/weft.hpp>

#include <doctest/doctest.h>

namespace weft::test {

using Numbers = std::vector<double>;

Tensor random_tensor(const Shape& shape, std::uint64_t seed, DType dtype = DType::f32,
                     double low = -1, double high = 1);
Tensor random_labels(Index rows, Index classes, std::uint64_t seed);
/// A parameter that holds these numbers.
Value vector_in(Graph graph, const Numbers& numbers);
/// The elements of a Value that needs no feeds.
Numbers numbers_of(const Value& value);

/// It lives as long as the program keeps it, which it does for the latest two numbers of rows.
const compiler::Plan& plan_of(const Program& program, Index rows);

/// Whether this build and this processor have a back end for machine code.
bool generates_code();

/// The instruction sets that must agree in every bit.
std::vector<std::string> sets_with_fma();

/// The largest difference, relative to 1 or to the expected element if that is larger. Equal
/// infinities and NaNs agree.
double gap(const Numbers& actual, const Numbers& expected);
double gap(const Tensor& actual, const Tensor& expected);
/// Whether two tensors have the same bits. All NaNs count as one.
bool same_bits(const Tensor& a, const Tensor& b);

/// Checks that `action` throws an Error whose message has all of `words`.
void check_error(const std::function<void()>& action,
                 std::initializer_list<std::string_view> words);
void check_contains(const std::string& text, std::initializer_list<std::string_view> words);
void check_ok(const Report& report);

/// A folder that is removed at the end of a test.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] std::string path(const std::string& name) const { return root_ + "/" + name; }
  /// Returns the file's path.
  [[nodiscard]] std::string write(const std::string& name, std::string_view bytes) const;
  [[nodiscard]] Index files() const;

 private:
  std::string root_;
};

std::string contents_of(const std::string& path);
Table table_from(std::string_view text, const ReadOptions& options = {});
/// The path of a table in examples/data.
std::string shipped(const std::string& name);
/// Rows of two numbers around one centre for each class, labelled "c0", "c1", ...
Table blobs(Index rows, Index classes, std::uint64_t seed, double spread = 0.5);

/// The number of calls of `operator new` so far, on all threads.
Index allocations();

}  // namespace weft::test
