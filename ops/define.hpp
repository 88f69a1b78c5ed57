// How an elementwise function is defined: as one struct, whose `value` is a template over Lanes.
// From that come its loop for each Highway target and its part in generated code.
//
//     struct Exp : Definition<Exp> {
//       static constexpr std::string_view name = "exp";
//       static constexpr double cost = 0.2;
//       static auto value(Lanes auto x) { return ...; }
//       static Value slope(const Backward& at) { return at.adjoint * at.output; }
//     };
//     Value exp(const Traced& x) { return call(WEFT_KIND(Exp), {x}); }
//
// This header is read once for each Highway target.
#if defined(WEFT_OPS_DEFINE) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_OPS_DEFINE
#undef WEFT_OPS_DEFINE
#else
#define WEFT_OPS_DEFINE
#endif

#include <weft/graph/expression/lanes.hpp>
#include <weft/graph/kernels/instruction_set.hpp>
#include <weft/ops/call.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

template <class T, class Defined, std::size_t... i>
HWY_FLATTEN void map(const expression::MapLayout& shared, void* const* pointers) {
  // A local copy, since the compiler must assume that a vector store changes anything else.
  const expression::MapLayout layout = shared;
  const std::array starts{static_cast<const T*>(pointers[i + 1])...};
  T* result = static_cast<T*>(pointers[0]);
  const Index end = layout.columns - layout.columns % lanes<T>;
  const Part<T> rest(layout.columns - end);
  // An argument with one element for the row is read from here, again and again.
  std::array<std::array<T, lanes<T>>, sizeof...(i)> repeated;
  for (Index row = 0; row < layout.rows; ++row, result += layout.columns) {
    const std::array rows{(starts[i] + row * layout.row_steps[i])...};
    if (end > 0) {
      (store(splat(*rows[i]), repeated[i].data()), ...);
      std::array from{(layout.column_steps[i] == 0 ? repeated[i].data() : rows[i])...};
      for (Index column = 0; column < end; column += lanes<T>) {
        store(Defined::value(Pack<T>(load(from[i]))...).vector, result + column);
        ((from[i] += layout.column_steps[i] * lanes<T>), ...);
      }
    }
    if (end == layout.columns) continue;
    rest.store(Defined::value(Pack<T>(layout.column_steps[i] == 0 ? splat(*rows[i])
                                                                  : rest.load(rows[i] + end))...)
                   .vector,
               result + end);
  }
}

/// The base of a function's struct, with the members that it may leave out.
template <class Defined>
struct Definition {
  /// Nanoseconds an element, in f32 with AVX-512. The default is that of one instruction.
  static constexpr double cost = 0.012;
  static constexpr bool is_for_the_divider = false;
  static constexpr bool takes_integers = false;
  /// The operator that a printed plan shows it as.
  static constexpr std::string_view infix{};
  /// The ONNX operator that means the same.
  static constexpr std::string_view onnx{};

  /// A cheaper Value with the same bits whatever the elements are, or an empty one.
  static Value shortcut(const Inputs& /*inputs*/) { return {}; }
  /// As Op::restate.
  static std::optional<Restatement> restate(const Value& /*node*/) { return std::nullopt; }

  static expression::MapLoop loop(DType dtype) {
    return for_type<expression::MapLoop>(
        dtype, []<class T, std::size_t... i>(T, std::index_sequence<i...>) {
          return &map<T, Defined, i...>;
        });
  }

  static codegen::Id record(codegen::Code& code, std::span<const codegen::Id> arguments) {
    return for_type<codegen::Id>(
        code.dtype_of(arguments[0]), [&]<class T, std::size_t... i>(T, std::index_sequence<i...>) {
          return Defined::value(codegen::Recorded<T>(code, arguments[i])...).in(code);
        });
  }

 private:
  friend Defined;
  Definition() = default;

  /// Calls `use` with a zero of the type, and the numbers of the arguments.
  template <class Result, class Use>
  static Result for_type(DType dtype, const Use& use) {
    constexpr bool takes_one = requires(codegen::Recorded<float> x) { Defined::value(x); };
    constexpr bool takes_two = requires(codegen::Recorded<float> x) { Defined::value(x, x); };
    constexpr std::make_index_sequence<takes_one ? 1 : takes_two ? 2 : 3> each;
    if (is_float(dtype)) return dtype == DType::f32 ? use(float{}, each) : use(double{}, each);
    if constexpr (Defined::takes_integers) return use(std::int32_t{}, each);
    return {};
  }
};

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#ifndef WEFT_KIND

namespace weft {

using LoopChooser = expression::MapLoop (*)(DType);

template <LoopChooser... for_each_target>
expression::MapLoop choose_target(DType dtype) {
  return std::array{for_each_target...}[place_in_target_list()](dtype);
}

template <class Defined, LoopChooser... for_each_target>
inline constexpr FunctionKind kind_from{{Defined::name, make_call},
                                        {choose_target<for_each_target...>, Defined::record,
                                         Defined::cost, Defined::is_for_the_divider},
                                        Defined::slope,
                                        Defined::shortcut,
                                        Defined::restate,
                                        Defined::infix,
                                        Defined::onnx};

}  // namespace weft

/// The FunctionKind of a struct. It can be used once all targets are compiled, under HWY_ONCE.
#define WEFT_KIND(Defined)                                                       \
  kind_from<HWY_STATIC_DISPATCH(Defined), HWY_CHOOSE_TARGET_LIST(Defined::loop), \
            HWY_CHOOSE_FALLBACK(Defined::loop)>

#endif
#endif
