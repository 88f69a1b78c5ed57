#include <weft/autodiff/check/differences.hpp>
#include <weft/autodiff/check/kernel.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/node.hpp>
#include <weft/graph/op.hpp>
#include <weft/graph/run/float_mode.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace weft {
namespace {

/// An output between two margins, all of it filled with one byte.
class Poisoned {
 public:
  Poisoned(const Type& type, std::byte poison)
      : type_(type),
        poison_(poison),
        margin_(round_up(std::min<Index>(4 * type.bytes(), Index{1} << 20) + 4096, alignment)),
        bytes_(allocate(2 * margin_ + type.bytes())) {
    std::fill_n(bytes_.get(), 2 * margin_ + type.bytes(), poison);
  }

  std::byte* data() { return bytes_.get() + margin_; }
  [[nodiscard]] bool margins_intact() const {
    const auto intact = [&](const std::byte* first) {
      return std::count(first, first + margin_, poison_) == margin_;
    };
    return intact(bytes_.get()) && intact(bytes_.get() + margin_ + type_.bytes());
  }
  Tensor tensor() {
    return dispatch(type_.dtype, [&]<class T>(T) {
      return Tensor::view(reinterpret_cast<T*>(data()), type_.shape).clone();
    });
  }

 private:
  Type type_;
  std::byte poison_;
  Index margin_;
  std::shared_ptr<std::byte> bytes_;
};

class KernelCheck {
 public:
  /// Of an op with several outputs, it checks the one that `node` is.
  KernelCheck(const Value& node, const std::vector<Tensor>& arguments, Report& report)
      : node_(node),
        owner_(part_number(node) ? node.input(0) : node),
        op_(*owner_.op()),
        arguments_(arguments),
        report_(report) {}

  Tensor run() {
    whole_ = Tensor::zeros(node_.shape(), node_.dtype());
    if (whole_.size() == 0 || !writes_exactly_its_output()) return whole_;
    const Traits traits = op_.traits();
    if (traits.view)
      expect(arguments_[0].reshaped(node_.shape()), "it claims to be a view of its input");
    if (traits.elementwise) check_single_elements();
    for (std::size_t i = 0; i < arguments_.size() && !is_tuple(owner_); ++i) {
      if (traits.elementwise || (traits.may_overwrite_first && i == 0)) check_in_place(i);
    }
    check_split(op_.split(signature_of(owner_, 0)));
    return whole_;
  }

 private:
  void wrong(std::string detail) {
    report_.findings.push_back(
        {.subject = fmt::format("the {} kernel of {}", node_.dtype(), op_.name()),
         .verdict = Verdict::wrong,
         .detail = std::move(detail),
         .op = op_.name()});
  }

  void call(const Type& type, void* output, const std::vector<Tensor>& arguments,
            Index first_row = 0) const {
    Signature signature = signature_of(owner_, 0);
    std::vector<Poisoned> others;
    std::vector<void*> pointers;
    for (std::size_t i = 1 + signature.further_outputs.size(); i-- > 0;) {
      Type& own = i == 0 ? signature.output : signature.further_outputs[i - 1];
      // The other outputs are cut as this one is.
      if (type.shape != node_.shape())
        own.shape = own.shape == node_.shape() ? type.shape : own.shape.with(0, type.shape[0]);
      pointers.push_back(i == part_number(node_).value_or(0)
                             ? output
                             : others.emplace_back(own, std::byte{0xFF}).data());
    }
    signature.inputs.clear();
    for (const Tensor& argument : arguments) {
      signature.inputs.push_back(argument.type());
      pointers.push_back(argument.data());
    }
    const Index bytes = op_.scratch_bytes(signature);
    Poisoned scratch({{divide_up(bytes, 4)}, DType::f32}, std::byte{0xFF});
    const KernelFloatMode mode;
    op_.kernel(signature)(
        {pointers.data() + signature.further_outputs.size(), first_row, scratch.data()});
    if (!scratch.margins_intact())
      fail("{} writes outside the {} bytes of scratch that it asks for", op_.name(), bytes);
  }

  [[nodiscard]] Tensor result_of(const Shape& shape, const std::vector<Tensor>& arguments,
                                 Index first_row = 0) const {
    Poisoned output({shape, node_.dtype()}, std::byte{0xFF});
    call({shape, node_.dtype()}, output.data(), arguments, first_row);
    return output.tensor();
  }

  void expect(const Tensor& other, std::string_view promise) {
    const auto entry = first_difference(other, whole_, node_.dtype() == DType::f32 ? 1e-4 : 1e-11);
    if (!entry) return;
    wrong(fmt::format("{}, but then entry {} is {:.7g} instead of {:.7g}", promise,
                      entry_to_string(*entry, whole_.shape()), other.at(*entry),
                      whole_.at(*entry)));
  }

  bool writes_exactly_its_output() {
    const std::size_t findings = report_.findings.size();
    std::vector<Tensor> copies = arguments_;
    for (Tensor& copy : copies) copy = copy.clone();
    Poisoned first(node_.type(), std::byte{0xFF});
    call(node_.type(), first.data(), copies);
    whole_ = first.tensor();
    if (!std::equal(copies.begin(), copies.end(), arguments_.begin(), identical)) {
      wrong("it changes one of its inputs");
      return false;
    }
    Poisoned second(node_.type(), std::byte{0x4B});
    call(node_.type(), second.data(), copies);
    if (!first.margins_intact() || !second.margins_intact()) {
      wrong(fmt::format("it writes outside the {} that its shape rule gives", node_.shape()));
    } else if (const auto entry = first_difference(whole_, second.tensor(), 0)) {
      wrong(fmt::format("it does not write entry {} of its output {}, or reads it first",
                        entry_to_string(*entry, node_.shape()), node_.shape()));
    }
    return report_.findings.size() == findings;
  }

  /// Computes each element alone.
  void check_single_elements() {
    const auto has_full_shape = [&](const Tensor& argument) {
      return argument.shape() == node_.shape();
    };
    if (!std::all_of(arguments_.begin(), arguments_.end(), has_full_shape)) return;
    Shape single;
    while (single.rank() < node_.rank()) single.push_back(1);
    const auto element = [&](const Tensor& tensor, Index i) {
      return tensor.reshaped({tensor.size()}).rows(i, i + 1).reshaped(single);
    };
    const Tensor assembled = whole_.clone();
    for (Index i = 0; i < std::min<Index>(whole_.size(), 64); ++i) {
      std::vector<Tensor> arguments = arguments_;
      for (Tensor& argument : arguments) argument = element(argument, i);
      element(assembled, i).assign(result_of(single, arguments));
    }
    expect(assembled, "it claims to be elementwise");
  }

  void check_in_place(std::size_t input) {
    if (arguments_[input].type() != node_.type()) return;
    std::vector<Tensor> arguments = arguments_;
    arguments[input] = arguments[input].clone();
    call(node_.type(), arguments[input].data(), arguments);
    expect(arguments[input],
           fmt::format("it claims that its output may overwrite input {}", input));
  }

  void check_split(const Split& split) {
    const bool sums = split.kind == Split::Kind::sum_of_rows;
    if (split.kind == Split::Kind::opaque || (sums ? is_tuple(owner_) : node_.rank() == 0)) return;
    const auto rows_of = [&](std::size_t i) {
      return i < arguments_.size() && arguments_[i].shape().rank() > 0 ? arguments_[i].shape()[0]
                                                                       : -1;
    };
    if (sums && split.cut.empty())
      return wrong("it claims to be a sum over rows, but cuts no input");
    const Index rows = sums ? rows_of(split.cut[0]) : node_.shape()[0];
    for (const std::size_t input : split.cut) {
      if (rows < 0 || rows_of(input) != rows)
        return wrong(
            fmt::format("its split cuts input {}, which does not have {} rows", input, rows));
    }
    // Tiles of 1, 2, 3, ... rows.
    Tensor assembled = Tensor::zeros(node_.shape(), sums ? DType::f64 : node_.dtype());
    for (Index first = 0, size = 1; first < rows; first += size++) {
      const Index last = std::min(first + size, rows);
      std::vector<Tensor> tile = arguments_;
      for (const std::size_t input : split.cut) tile[input] = tile[input].rows(first, last);
      if (sums) {
        const Tensor term = result_of(node_.shape(), tile, first);
        for (Index i = 0; i < term.size(); ++i) assembled.elements<double>()[i] += term.at(i);
      } else {
        assembled.rows(first, last)
            .assign(result_of(node_.shape().with(0, last - first), tile, first));
      }
    }
    expect(assembled,
           sums ? "it claims to be a sum over rows" : "it claims that it can be split by rows");
  }

  const Value& node_;
  /// The node whose op computes it.
  Value owner_;
  const Op& op_;
  const std::vector<Tensor>& arguments_;
  Report& report_;
  Tensor whole_;
};

}  // namespace

Tensor check_kernel(const Value& node, const std::vector<Tensor>& arguments, Report& report) {
  return KernelCheck(node, arguments, report).run();
}

std::optional<Index> first_difference(const Tensor& actual, const Tensor& expected,
                                      double tolerance) {
  const std::vector<double> got = actual.to_vector<double>();
  const std::vector<double> wanted = expected.to_vector<double>();
  double largest = 0;
  for (const double element : wanted)
    largest = std::max(largest, std::isfinite(element) ? std::abs(element) : 0);
  for (Index i = 0; i < std::ssize(wanted); ++i) {
    const bool same = got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]));
    if (!same && !(std::abs(got[i] - wanted[i]) <= tolerance * largest)) return i;
  }
  return std::nullopt;
}

}  // namespace weft
