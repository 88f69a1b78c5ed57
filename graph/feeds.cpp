#include <weft/graph/feeds.hpp>
#include <weft/graph/node.hpp>
#include <weft/graph/symbols.hpp>

#include <algorithm>

namespace weft {
namespace {

/// An axis of an input, and the size that it was fed.
struct FedAxis {
  const Value* input = nullptr;
  Index size = 0;
  Index fed = 0;

  [[nodiscard]] std::string amount() const {
    return size == batch ? fmt::format("{} rows", fed) : fmt::format("{} = {}", Size(size), fed);
  }
};

/// For each symbol, the first axis that gave its value.
using Witnesses = std::vector<std::pair<Index, FedAxis>>;

void require_a_feed_for_each(const std::vector<Value>& inputs, const std::vector<Tensor>& feeds) {
  if (feeds.size() < inputs.size()) {
    fail_at(inputs[feeds.size()],
            "input {} was not fed: the program takes {} tensors, but was given {}",
            inputs[feeds.size()], inputs.size(), feeds.size());
  }
  if (feeds.size() > inputs.size())
    fail("the program takes {} tensors, but was given {}", inputs.size(), feeds.size());
}

void require_fixed_sizes(const Value& input, const Tensor& feed) {
  if (feed.dtype() != input.dtype()) {
    fail_at(input, "input {} takes {}, but was fed {}; cast the tensor", input.label(),
            input.dtype(), feed.dtype());
  }
  const auto fits = [](Index size, Index fed) { return is_symbolic(size) || size == fed; };
  if (!std::ranges::equal(input.shape(), feed.shape(), fits))
    fail_at(input, "input {} was fed a tensor of shape {}", input, feed.shape());
}

[[noreturn]] void refuse(const FedAxis& axis, const Witnesses& witnesses) {
  std::string others;
  for (const Index symbol : symbols_in(axis.size)) {
    const FedAxis& other =
        std::ranges::find(witnesses, symbol, &Witnesses::value_type::first)->second;
    others += fmt::format(
        "{}{} was fed {}", others.empty() ? "" : " and ", other.input->label(),
        other.size == batch && axis.size == batch ? std::to_string(other.fed) : other.amount());
  }
  fail_at(*axis.input, "input {} was fed {}, but {}", axis.input->label(), axis.amount(), others);
}

}  // namespace

std::vector<Index> symbols_given_by(const std::vector<Value>& inputs) {
  std::vector<Index> symbols;
  for (const Value& input : inputs) {
    for (const Index size : input.shape()) {
      if (const std::optional<LinearSize> linear = as_linear(size))
        symbols.push_back(linear->symbol);
    }
  }
  return symbols;
}

Sizes check_feeds(const std::vector<Value>& inputs, const std::vector<Tensor>& feeds) {
  require_a_feed_for_each(inputs, feeds);
  Sizes sizes;
  Witnesses witnesses;
  std::vector<FedAxis> others;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    require_fixed_sizes(inputs[i], feeds[i]);
    for (int position = 0; position < inputs[i].rank(); ++position) {
      const FedAxis axis{&inputs[i], inputs[i].shape()[position], feeds[i].shape()[position]};
      if (!is_symbolic(axis.size)) continue;
      const std::optional<LinearSize> linear = as_linear(axis.size);
      if (!linear || std::ranges::count(witnesses, linear->symbol, &Witnesses::value_type::first)) {
        others.push_back(axis);
        continue;
      }
      const auto [symbol, multiple, offset] = *linear;
      if (axis.fed < offset || (axis.fed - offset) % multiple != 0) {
        fail_at(inputs[i], "input {} was fed {}, which no value of {} gives", inputs[i],
                axis.amount(), Size(symbol));
      }
      sizes.set(Size(symbol), (axis.fed - offset) / multiple);
      witnesses.emplace_back(symbol, axis);
    }
  }
  for (const FedAxis& axis : others) {
    if (sizes.of(axis.size) != axis.fed) refuse(axis, witnesses);
  }
  return sizes;
}

}  // namespace weft
