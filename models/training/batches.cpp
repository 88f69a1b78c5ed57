#include <weft/graph/feeds.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/run/plan_cache.hpp>
#include <weft/graph/transform.hpp>
#include <weft/models/layers/average_weights.hpp>
#include <weft/models/training/batches.hpp>
#include <weft/models/training/objective.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

/// The same computation with `data` built in. Its first input is row numbers. The others hold
/// nothing, and each gives the size of a symbol.
Computation over_row_numbers(const Computation& step, const std::vector<Tensor>& data) {
  Value numbers;
  Computation gathered = rewrite(step, [&](const Value& old, const Inputs& images, Graph& target) {
    if (old.node().kind != Node::Kind::input) return copy_node(old, images, target);
    const Tensor& tensor =
        data[std::ranges::find(step.inputs, old.id(), &Value::id) - step.inputs.begin()];
    const bool has_rows = old.shape().batch_first();
    if (old.shape().axes(has_rows ? 1 : 0).has_batch()) {
      fail_at(old,
              "fit: the rows of {} are not its first axis alone, so it cannot be cut into "
              "minibatches; give a batch_size of 0, or a source of batches",
              old);
    }
    const Value all = target.append(
        {.kind = Node::Kind::state,
         .role = has_rows ? VariableRole::scratch : VariableRole::model,
         .type = {has_rows ? old.shape().with(0, tensor.shape()[0]) : old.shape(), old.dtype()},
         .name = old.label(),
         .data = tensor});
    if (!has_rows) return Value(all);
    if (numbers.empty()) numbers = target.input("row numbers", {batch}, DType::i32);
    return unchecked_gather(all, numbers).named(old.label());
  });
  gathered.inputs = {numbers};
  for (const Index symbol : symbols_given_by(step.inputs)) {
    if (symbol != batch) gathered.inputs.push_back(gathered.graph.input("size", {symbol, 0}));
  }
  return gathered;
}

/// The shard in which rank 0 has the first rows, rank 1 the next, and so on.
Shard consecutive_shard(const std::shared_ptr<const Ranks>& ranks, Index own_rows) {
  std::vector<std::int32_t> counts(ranks->count());
  counts[ranks->rank()] = static_cast<std::int32_t>(own_rows);
  ranks->add_up(counts);
  Shard shard{ranks, std::vector<std::int32_t>(own_rows),
              std::accumulate(counts.begin(), counts.end(), Index{0})};
  std::iota(shard.numbers.begin(), shard.numbers.end(),
            std::accumulate(counts.begin(), counts.begin() + ranks->rank(), 0));
  return shard;
}

}  // namespace

Batches::Batches(const Program& program, const std::vector<Tensor>& data, Index size,
                 const Shard& shard)
    : program_(program) {
  const std::vector<Value>& inputs = program.computation().inputs;
  const Sizes sizes = check_feeds(inputs, data);
  rows_ = sizes.rows();
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (inputs[i].shape().batch_first())
      tables_.emplace_back(static_cast<const std::byte*>(data[i].data()),
                           data[i].type().row_bytes());
  }
  if (program.ranks() && !tables_.empty()) {
    if (shard.ranks && std::ssize(shard.numbers) != rows_)
      fail("fit: there are {} rows, but the shard has {}", rows_, shard.numbers.size());
    local_ = (shard.ranks ? shard : consecutive_shard(program.ranks(), rows_)).local_positions();
    rows_ = std::ssize(local_);
  }
  const auto has_rows = [](const Value& input) { return input.shape().has_batch(); };
  if (std::ranges::none_of(inputs, has_rows)) rows_ = 1;
  if (rows_ == 0) fail("fit: there are no rows");
  if (rows_ > std::numeric_limits<std::int32_t>::max())
    fail("fit: {} rows are past the limit of 2^31", rows_);
  if (size < 0) fail("fit: the batch size cannot be {}", size);
  size_ = size == 0 ? rows_ : std::min(size, rows_);
  steps_ = divide_up(rows_, size_);
  if (steps_ == 1) {
    bound_.emplace(0, Bound{Tensor(), program.bind(data)});
    return;
  }
  Computation step = rewrite(program.computation());
  if (const Updates averages = divide_by_average_weights(step); !averages.empty())
    weighing_ = compile(step.inputs, {}, averages, as_a_function).bind(data);
  program_ = Program(over_row_numbers(step, data), program.options());
  for (const Value& input : std::span(program_.computation().inputs).subspan(1))
    size_feeds_.push_back(Tensor::uninitialized(sizes.of(input.type())));
  order_.resize(rows_);
  put_in_order();
}

void Batches::put_in_order() {
  std::iota(order_.begin(), order_.end(), 0);
  if (!order_.empty()) std::ranges::copy(local_, order_.begin());
}

void Batches::shuffle(Random random) {
  put_in_order();
  random.shuffle(order_);
}

Batches::Bound& Batches::bound_for(Index count) {
  if (const auto found = bound_.find(count); found != bound_.end()) return found->second;
  // A rank's part of a minibatch varies in size, and each size has memory of its own.
  Index bytes = 0;
  for (const auto& [rows, bound] : bound_) bytes += bound.runner.bytes();
  constexpr std::size_t most_sizes = 64;
  while (bound_.size() >= most_sizes ||
         (bound_.size() > 1 && bytes > detail::cached_workspace_bytes)) {
    const bool is_low = count - bound_.begin()->first > bound_.rbegin()->first - count;
    const auto farthest = is_low ? bound_.begin() : std::prev(bound_.end());
    bytes -= farthest->second.runner.bytes();
    bound_.erase(farthest);
  }
  const Tensor numbers = Tensor::zeros({count}, DType::i32);
  std::vector<Tensor> feeds = size_feeds_;
  feeds.insert(feeds.begin(), numbers);
  return bound_.emplace(count, Bound{numbers, program_.bind(std::move(feeds))}).first->second;
}

double Batches::run_all() {
  double mean = 0;
  for (Index step = 0; step < steps_; ++step)
    mean += run(step) * (static_cast<double>(rows_in(step)) / static_cast<double>(rows_));
  return mean;
}

double Batches::run(Index step) {
  // A resumed run may start in the middle of an epoch.
  if (weighing_ && (step == 0 || !is_weighed_)) {
    is_weighed_ = true;
    weighing_->run();
  }
  const Index count = rows_in(step);
  const auto chosen = std::span(order_).subspan(step * size_, steps_ == 1 ? 0 : count);
  const auto is_here = [](std::int32_t row) { return row >= 0; };
  auto& [numbers, runner] = bound_for(std::ranges::count_if(chosen, is_here));
  std::ranges::copy_if(chosen, static_cast<std::int32_t*>(numbers.data()), is_here);
  if (size_ == 1 && step + 1 < steps_ && is_here(order_[step + 1])) {
    // A step on one row is so short that waiting for the row would be much of it.
    for (const auto& [start, bytes] : tables_) {
      for (Index at = 0; at < std::min<Index>(bytes, 1024); at += alignment)
        __builtin_prefetch(start + order_[step + 1] * bytes + at);
    }
  }
  runner.run();
  if (runner.outputs().empty()) return 0;
  const Tensor& loss = runner.outputs().front();
  return dispatch(loss.dtype(),
                  [&]<class T>(T) -> double { return *static_cast<const T*>(loss.data()); });
}

}  // namespace weft
