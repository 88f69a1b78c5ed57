#pragma once

#include <weft/graph/codegen/generator.hpp>
#include <weft/graph/compile/schedule.hpp>

namespace weft::compiler {

/// What a region reads and stores, and the kernels that do it.
class RegionKernels {
 public:
  RegionKernels(const Schedule& schedule, const Unit& region, Index batch_rows);

  /// In the order of the kernel's operands.
  [[nodiscard]] const std::vector<Read>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<std::size_t>& outputs() const { return outputs_; }

  /// The kernel for a tile of `rows`. It is portable if there is no generator.
  [[nodiscard]] Compiled kernel(Index rows, codegen::Generator* generator) const;

 private:
  /// A step that is read both whole and by tiles is two inputs.
  using Key = std::pair<std::size_t, bool>;
  static Key key_of(const Read& read) { return {read.source, read.cut}; }

  /// Whether a step is part of the code, and not one of its inputs.
  [[nodiscard]] bool is_number(const Step& step) const;
  [[nodiscard]] expression::Expression expression_for(Index rows) const;
  /// Whether later plans are likely to want the same region for other numbers of rows.
  [[nodiscard]] bool rows_vary() const;
  [[nodiscard]] Index strip_rows(Index tile_rows, bool is_generated) const;

  const std::vector<Step>& steps_;
  const Unit& region_;
  Index batch_rows_;
  bool sizes_vary_;
  std::vector<Read> inputs_;
  std::map<Key, std::size_t> numbers_;
  std::vector<std::size_t> outputs_;
};

}  // namespace weft::compiler
