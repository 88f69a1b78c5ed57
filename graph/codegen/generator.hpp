#pragma once

#include <weft/graph/codegen/assembler.hpp>
#include <weft/graph/expression/portable.hpp>

#include <set>

namespace weft::codegen {

/// One mapping of code, and its constants. It lives as long as any kernel that calls into it.
struct Module;

/// Generated code, by what it computes. What has not been asked for in a long while is forgotten.
class Routines {
 public:
  struct Place {
    std::shared_ptr<const Module> module;
    Assembler::Routine routine;
  };
  struct Hash {
    std::size_t operator()(const expression::Expression& terms) const { return terms.hash(); }
  };
  using Places = std::unordered_map<expression::Expression, Place, Hash>;

  /// Null if there is none.
  const Place* find(const expression::Expression& terms);
  void add(Places places);

 private:
  Places recent_;
  Places older_;
};

/// Generates the machine code of one plan. Equal expressions share a routine, and all new routines
/// share one module.
class Generator {
 public:
  /// `known` are those of other plans. The ones that fit are used again, and `finish` adds the
  /// rest.
  explicit Generator(Routines& known);

  /// False if this processor or this build has no back end, or the system has refused before.
  [[nodiscard]] bool is_available() const { return assembler_ != nullptr; }
  /// The kernel may run only after `finish`. There is none if a tensor is too large to address.
  std::optional<expression::Compiled> compile(const expression::Expression& terms);
  /// Makes the code executable. If the system refuses, it gives false and no kernel may run.
  [[nodiscard]] bool finish();
  /// The bytes of the modules that the kernels call into, once finished.
  [[nodiscard]] Index bytes() const;

 private:
  Pool pool_;
  std::unique_ptr<Assembler> assembler_;
  /// Null until there is a new routine.
  std::shared_ptr<Module> module_;
  Routines& known_;
  Routines::Places new_;
  std::set<std::shared_ptr<const Module>> used_;
};

}  // namespace weft::codegen
