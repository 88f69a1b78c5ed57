#include <weft/graph/memory.hpp>
#include <weft/graph/transform.hpp>
#include <weft/models/training/batches.hpp>
#include <weft/ops/index.hpp>

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

/// The same program with one input, of row numbers, and with `data` built in.
Program over_row_numbers(const Program& program, const std::vector<Tensor>& data) {
  const std::vector<Value>& inputs = program.computation().inputs;
  Value numbers;
  Computation gathered = rewrite(program.computation(), [&](const Value& old, const Inputs& images,
                                                            Graph& target) {
    if (old.node().kind != Node::Kind::input) return copy_node(old, images, target);
    const Tensor& tensor = data[std::find(inputs.begin(), inputs.end(), old) - inputs.begin()];
    const Value all = target.append(
        {.kind = Node::Kind::state, .type = tensor.type(), .name = old.label(), .data = tensor});
    if (!old.shape().batch_first()) return Value(all);
    if (!numbers) numbers = target.input("row numbers", {batch}, DType::i32);
    return unchecked_gather(all, numbers).named(old.label());
  });
  gathered.inputs = {numbers};
  return Program(gathered, program.options());
}

}  // namespace

Batches::Batches(const Program& program, const std::vector<Tensor>& data, Index size) {
  const std::vector<Value>& inputs = program.computation().inputs;
  const bool has_rows = std::any_of(inputs.begin(), inputs.end(),
                                    [](const Value& x) { return x.shape().batch_first(); });
  rows_ = std::max<Index>(check_feeds(inputs, data), has_rows ? 0 : 1);
  if (rows_ == 0) fail("fit: there are no rows");
  if (rows_ > std::numeric_limits<std::int32_t>::max())
    fail("fit: {} rows are past the limit of 2^31", rows_);
  if (size < 0) fail("fit: the batch size cannot be {}", size);
  size_ = size == 0 ? rows_ : std::min(size, rows_);
  steps_ = divide_up(rows_, size_);
  if (steps_ == 1) {
    bound_.push_back({Tensor(), program.bind(data)});
    return;
  }
  order_.resize(rows_);
  std::iota(order_.begin(), order_.end(), 0);
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (inputs[i].shape().batch_first())
      tables_.emplace_back(static_cast<const std::byte*>(data[i].data()),
                           data[i].type().row_bytes());
  }
  const Program gathering = over_row_numbers(program, data);
  for (const Index count : {size_, rows_ % size_}) {
    const Tensor numbers = Tensor::zeros({count}, DType::i32);
    if (count > 0) bound_.push_back({numbers, gathering.bind({numbers})});
  }
}

void Batches::shuffle(Random random) {
  std::iota(order_.begin(), order_.end(), 0);
  random.shuffle(order_);
}

double Batches::run(Index step) {
  auto& [numbers, runner] = step + 1 < steps_ ? bound_.front() : bound_.back();
  auto* chosen = static_cast<std::int32_t*>(numbers.data());
  if (size_ == 1 && step + 1 < steps_) {
    // A step on one row is so short that waiting for the row would be much of it.
    *chosen = order_[step];
    for (const auto& [start, bytes] : tables_) {
      for (Index at = 0; at < std::min<Index>(bytes, 1024); at += alignment)
        __builtin_prefetch(start + order_[step + 1] * bytes + at);
    }
  } else {
    std::copy_n(order_.data() + step * size_, numbers.size(), chosen);
  }
  runner.run();
  if (runner.outputs().empty()) return 0;
  const Tensor& loss = runner.outputs().front();
  const double mean = dispatch(
      loss.dtype(), [&]<class T>(T) -> double { return *static_cast<const T*>(loss.data()); });
  return mean * static_cast<double>(steps_ == 1 ? rows_ : numbers.size());
}

}  // namespace weft
