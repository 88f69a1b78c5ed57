#pragma once

#include <weft/graph/codegen/assembler.hpp>
#include <weft/graph/expression/portable.hpp>

namespace weft::codegen {

/// Generates the machine code of one plan. Equal expressions share a routine, and all routines
/// share one mapping of memory, which lives as long as any of their kernels.
class Generator {
 public:
  Generator();

  /// False if this processor or this build has no back end, or the system has refused before.
  [[nodiscard]] bool is_available() const { return assembler_ != nullptr; }
  /// The kernel may run only after `finish`. There is none if a tensor is too large to address.
  std::optional<expression::Compiled> compile(const expression::Expression& terms);
  /// Makes the code executable. If the system refuses, it gives false and no kernel may run.
  [[nodiscard]] bool finish();
  /// The bytes of code and constants, once finished.
  [[nodiscard]] Index bytes() const;

 private:
  struct Module;
  struct Hash {
    std::size_t operator()(const expression::Expression& terms) const { return terms.hash(); }
  };

  Pool pool_;
  std::unique_ptr<Assembler> assembler_;
  std::shared_ptr<Module> module_;
  std::unordered_map<expression::Expression, Assembler::Routine, Hash> routines_;
};

}  // namespace weft::codegen
