#include <weft/onnx/translate.hpp>
#include <weft/ops/call.hpp>
#include <weft/ops/patterns.hpp>

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

namespace weft::onnx_writer {
namespace {

Integers range(Index first, Index last) {
  Integers numbers(last - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Each family gives an empty name for an op that is not its own.
class Translation {
 public:
  Translation(const Value& node, const std::vector<Name>& in, Builder& builder)
      : node_(node), in_(in), to_(builder) {}

  Name run() {
    if (node_.op_as<BuiltinOp>() != nullptr) {
      for (const auto family : {&Translation::elementwise, &Translation::reduction,
                                &Translation::rearrangement, &Translation::product}) {
        if (Name name = (this->*family)(); !name.empty()) return name;
      }
    }
    fail_at(node_, "to_onnx: the op {} (node {}) cannot be exported", node_.op()->name(),
            node_.label());
  }

 private:
  [[nodiscard]] bool is(const OpKind& kind) const { return is_op(node_, kind); }
  [[nodiscard]] Index attribute(std::string_view name) const {
    return attribute_of<Index>(node_, name);
  }
  [[nodiscard]] Shape shape_of(std::size_t input) const { return node_.input(input).shape(); }
  Name number(double value) { return to_.number(value, node_.dtype()); }
  Name op(const std::string& type, const std::vector<Name>& inputs,
          const Builder::Attributes& attributes = {}) {
    return to_.node(type, inputs, attributes);
  }
  Name sum(const Name& x, const Integers& axes, bool keep = false) {
    return op("ReduceSum", {x, to_.integers(axes)}, {{"keepdims", keep ? 1 : 0}});
  }
  /// Picks `zero` where `mask` is 0, and `other` elsewhere.
  Name unless(const Name& mask, const Name& other, const Name& zero) {
    return op("Where", {op("Equal", {mask, number(0)}), zero, other});
  }

  Name counting(Index count) {
    if (is_symbolic(count)) {
      const Name end = to_.reshape(to_.cast(to_.size(count), DType::i32), {});
      return op("Range", {to_.number(0, DType::i32), end, to_.number(1, DType::i32)});
    }
    std::vector<std::int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return to_.constant(Tensor::from(numbers, {count}));
  }
  Name one_hot(const Name& indices, Index count) {
    return to_.cast(op("Equal", {op("Unsqueeze", {indices, to_.integers({-1})}), counting(count)}),
                    node_.dtype());
  }
  /// onnxruntime merges a Transpose into the MatMul after it, and then has no kernel for double.
  Name einsum(const std::string& equation, const Name& a, const Name& b) {
    return op("Einsum", {a, b}, {{"equation", equation}});
  }
  /// [..., m] by [..., n] gives [m, n].
  Name contract(const Name& a, Index m, const Name& b, Index n) {
    const auto flat = [&](const Name& x, Index columns) {
      return op("Reshape", {x, to_.sizes(Integers{-1, columns})});
    };
    return einsum("km,kn->mn", flat(a, m), flat(b, n));
  }

  Name elementwise() {
    const FunctionKind* function = function_of(node_);
    if (function != nullptr && !function->onnx.empty()) return op(std::string(function->onnx), in_);
    if (is(kinds::divide_by_reciprocal)) return op("Div", {in_[0], in_[2]});
    if (is(kinds::normal_cdf)) {
      const Name erf = op("Erf", {op("Mul", {in_[0], number(std::numbers::sqrt2 / 2)})});
      return op("Mul", {op("Add", {erf, number(1)}), number(0.5)});
    }
    if (is(kinds::square)) return op("Mul", {in_[0], in_[0]});
    if (is(kinds::expm1)) return op("Sub", {op("Exp", in_), number(1)});
    if (is(kinds::log1p)) return op("Log", {op("Add", {in_[0], number(1)})});
    if (is(kinds::softplus))
      return op("Add",
                {op("Relu", in_),
                 op("Log", {op("Add", {op("Exp", {op("Neg", {op("Abs", in_)})}), number(1)})})});
    if (is(kinds::weigh) || is(kinds::weigh_finite_slopes))
      return unless(in_[1], op("Mul", in_), number(0));
    if (is(kinds::finite_unless))  // x - x is NaN unless x is finite.
      return unless(in_[1], in_[0], unless(op("Sub", {in_[0], in_[0]}), number(0), in_[0]));
    if (is(kinds::clip)) return op("Min", {op("Max", {in_[0], in_[1]}), in_[2]});
    if (is(kinds::tanh_slope))
      return op("Mul", {in_[0], op("Sub", {number(1), op("Mul", {in_[1], in_[1]})})});
    if (is(kinds::sigmoid_slope))
      return op("Mul", {op("Mul", {in_[0], in_[1]}), op("Sub", {number(1), in_[1]})});
    if (is(kinds::equal)) return to_.cast(op("Equal", in_), node_.dtype());
    if (is(kinds::less)) return to_.cast(op("Less", in_), node_.dtype());
    if (is(kinds::less_equal)) return to_.cast(op("LessOrEqual", in_), node_.dtype());
    if (is(kinds::where)) return unless(in_[0], in_[1], in_[2]);
    if (is(kinds::keep)) return unless(in_[1], in_[0], number(0));
    if (is(kinds::cast)) return to_.cast(in_[0], node_.dtype());
    return is(kinds::check_indices) || is(kinds::required) || is(kinds::sum_over_ranks) ? in_[0]
                                                                                        : "";
  }

  Name reduction() {
    const std::map<const OpKind*, std::string> folds{
        {&kinds::prod, "ReduceProd"}, {&kinds::max, "ReduceMax"}, {&kinds::min, "ReduceMin"}};
    const OpKind* kind = &node_.op_as<BuiltinOp>()->kind();
    const bool locates = is(kinds::argmax) || is(kinds::argmin);
    if (is(kinds::sum) || locates || folds.contains(kind)) {
      const Integers axes = range(attribute("first"), attribute("last"));
      if (is(kinds::sum)) return axes.empty() ? in_[0] : sum(in_[0], axes);
      if (!locates)
        return axes.empty() ? in_[0] : op(folds.at(kind), in_, {{"axes", axes}, {"keepdims", 0}});
      const Name x = axes.size() == 1 ? in_[0] : op("Reshape", {in_[0], to_.integers({-1})});
      return to_.cast(op(is(kinds::argmax) ? "ArgMax" : "ArgMin", {x},
                         {{"axis", attribute("first")}, {"keepdims", 0}}),
                      DType::i32);
    }
    if (is(kinds::softmax) || is(kinds::log_softmax) || is(kinds::log_softmax_of_loss))
      return op(is(kinds::softmax) ? "Softmax" : "LogSoftmax", in_,
                {{"axis", axis_of_normalization(node_)}});
    if (is(kinds::logsumexp))
      return op("ReduceLogSumExp", in_,
                {{"axes", Integers{axis_of_normalization(node_)}}, {"keepdims", 0}});
    if (is(kinds::cross_entropy))
      return op(
          "Neg",
          {sum(unless(one_hot(in_[1], shape_of(0)[-1]), op("LogSoftmax", {in_[0]}), number(0)),
               {-1})});
    if (is(kinds::cross_entropy_slope))
      return op("Sub", {op("Softmax", {in_[0]}), one_hot(in_[1], shape_of(0)[-1])});
    if (is(kinds::size_of)) {
      const Name count = to_.size(attribute_of<Shape>(node_, "shape").elements());
      return to_.reshape(to_.cast(count, node_.dtype()), {});
    }
    return "";
  }

  /// The positions that `unfold` reads, [windows, size].
  Name window_positions(Index windows) {
    const Name starts =
        op("Mul",
           {counting(windows), to_.number(static_cast<double>(attribute("stride")), DType::i32)});
    return op("Add", {op("Unsqueeze", {starts, to_.integers({1})}), counting(attribute("size"))});
  }

  Name fold() {
    const int axis = static_cast<int>(attribute("axis"));
    const Shape shape = shape_of(0);
    const Index taps = shape.axes(axis, axis + 2).elements();
    const Name positions = to_.reshape(window_positions(shape[axis]), {taps});
    const Name spread = op("Transpose", {one_hot(positions, node_.shape()[axis])});
    return to_.reshape(
        op("MatMul", {spread, to_.reshape(in_[0], join(shape.axes(0, axis),
                                                       {taps, shape.axes(axis + 2).elements()}))}),
        node_.shape());
  }

  /// ONNX has the channels first.
  Name convolution() {
    const auto [down, across] = windows_of(node_);
    const auto permuted = [&](const Name& x, const Integers& order) {
      return op("Transpose", {x}, {{"perm", order}});
    };
    const Name filters = to_.reshape(
        in_[1], {down.taps, across.taps, shape_of(1)[0] / down.taps / across.taps, shape_of(1)[1]});
    return permuted(op("Conv", {permuted(in_[0], {0, 3, 1, 2}), permuted(filters, {3, 2, 0, 1})},
                       {{"group", attribute("groups")},
                        {"strides", Integers{down.stride, across.stride}},
                        {"dilations", Integers{down.dilation, across.dilation}},
                        {"pads", Integers{down.padding, across.padding, down.padding_after,
                                          across.padding_after}}}),
                    {0, 2, 3, 1});
  }

  Name rearrangement() {
    if (node_.node().op->traits().view) return to_.reshape(in_[0], node_.shape());
    if (is(kinds::broadcast_to)) return op("Expand", {in_[0], to_.sizes(node_.shape())});
    if (is(kinds::transpose))
      return op("Transpose", in_, {{"perm", attribute_of<Integers>(node_, "order")}});
    if (is(kinds::slice))
      return op("Slice", {in_[0], to_.size(attribute("first")), to_.size(attribute("last")),
                          to_.integers({attribute("axis")})});
    if (is(kinds::pad)) {
      Integers pads(2 * static_cast<std::size_t>(node_.rank()));
      pads[attribute("axis")] = attribute("before");
      pads[attribute("axis") + node_.rank()] = attribute("after");
      return op("Pad", {in_[0], to_.sizes(pads)});
    }
    if (is(kinds::concatenate)) return op("Concat", in_, {{"axis", attribute("axis")}});
    if (is(kinds::unfold))
      return op("Gather", {in_[0], window_positions(node_.shape()[attribute("axis")])},
                {{"axis", attribute("axis")}});
    if (is(kinds::fold)) return fold();
    if (is(kinds::gather)) return op("Gather", in_);
    if (is(kinds::positions)) return counting(node_.shape()[0]);
    if (is(kinds::one_hot)) return one_hot(in_[0], node_.shape()[-1]);
    if (!is(kinds::scatter_add) && !is(kinds::sum_by_index)) return "";
    const Index rows = node_.shape()[0];
    const Name sums = to_.reshape(contract(one_hot(in_[in_.size() - 2], rows), rows, in_.back(),
                                           node_.shape().axes(1).elements()),
                                  node_.shape());
    return is(kinds::scatter_add) ? op("Add", {in_[0], sums}) : sums;
  }

  /// (sum a) x - a b. In double, that keeps the digits of an f32.
  Name weighted_difference() {
    const Name a = to_.cast(in_[0], DType::f64);
    const Name b = to_.cast(in_[1], DType::f64);
    const bool plain = attribute("form") == 0;
    const Name weights =
        plain ? sum(a, {-1}, true)
              : op("Unsqueeze",
                   {sum(op("Reshape", {a, to_.sizes(Integers{-1, node_.shape()[0]})}), {0}),
                    to_.integers({1})});
    const Name pull =
        plain ? einsum("...k,kn->...n", a, b) : contract(a, node_.shape()[0], b, node_.shape()[1]);
    return to_.cast(op("Sub", {op("Mul", {weights, to_.cast(in_[2], DType::f64)}), pull}),
                    node_.dtype());
  }

  Name product() {
    if (is(kinds::matmul)) {
      const auto form = static_cast<std::size_t>(attribute("form"));
      if (form == 0 && node_.dtype() == DType::f32) return op("MatMul", in_);
      if (attribute("stacked") > 0)
        return einsum(
            std::array{"...mk,...kn->...mn", "...mk,...nk->...mn", "...km,...kn->...mn"}.at(form),
            in_[0], in_[1]);
      if (form == 2) return contract(in_[0], node_.shape()[0], in_[1], node_.shape()[1]);
      return einsum(form == 0 ? "...k,kn->...n" : "...k,nk->...n", in_[0], in_[1]);
    }
    if (is(kinds::convolution)) return convolution();
    if (is(kinds::weighted_difference)) return weighted_difference();
    if (!is(kinds::squared_distance)) return "";
    // |x|^2 - 2 x.w + |w|^2 needs no array of all differences. In double and about the mean of w,
    // it keeps its precision.
    const Name wide = to_.cast(in_[1], DType::f64);
    const Name centre = op("ReduceMean", {wide}, {{"axes", Integers{0}}, {"keepdims", 0}});
    const Name x = op("Sub", {to_.cast(in_[0], DType::f64), centre});
    const Name w = op("Sub", {wide, centre});
    const Name cross = einsum("...k,nk->...n", op("Add", {x, x}), w);
    const Name squares =
        op("Add", {sum(op("Mul", {x, x}), {-1}, true), sum(op("Mul", {w, w}), {-1})});
    return to_.cast(op("Max", {op("Sub", {squares, cross}), to_.number(0, DType::f64)}),
                    node_.dtype());
  }

  const Value& node_;
  const std::vector<Name>& in_;
  Builder& to_;
};

}  // namespace

Name translate(const Value& node, const std::vector<Name>& in, Builder& builder) {
  return Translation(node, in, builder).run();
}

}  // namespace weft::onnx_writer
