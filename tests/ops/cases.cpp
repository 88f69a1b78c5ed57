#include "case_table.hpp"

namespace weft::test {
namespace cases {

OpCase& add(Cases& cases, std::string name, std::vector<Sample> samples, OpFunction apply,
            const std::function<M(Ms)>& reference) {
  cases.push_back({std::move(name), std::move(samples), std::move(apply),
                   [=](const std::vector<Tensor>& tensors) {
                     std::vector<M> matrices;
                     for (const Tensor& tensor : tensors) {
                       const Tensor wide = tensor.cast(DType::f64);
                       matrices.emplace_back(as_matrix<double>(wide));
                     }
                     const M result = reference(matrices);
                     return Numbers(result.data(), result.data() + result.size());
                   }});
  return cases.back();
}

void refused_by_onnx(Cases& cases, std::size_t first) {
  for (OpCase& op : std::span(cases).subspan(first)) op.is_exported = false;
}

M generate(Index rows, Index columns, const std::function<double(Index, Index)>& element) {
  M result(rows, columns);
  for (Index i = 0; i < result.size(); ++i)
    result(i / columns, i % columns) = element(i / columns, i % columns);
  return result;
}

}  // namespace cases

const std::vector<OpCase>& op_cases() {
  using namespace cases;
  static const Cases all = [] {
    Cases table;
    for (const auto add_family : {add_elementwise, add_distributions, add_reductions, add_shapes,
                                  add_arrays, add_products, add_matrices})
      add_family(table);
    return table;
  }();
  return all;
}

}  // namespace weft::test
