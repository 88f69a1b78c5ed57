#include <weft/graph/feeds.hpp>
#include <weft/models/training/batch_stream.hpp>

#include <algorithm>
#include <numeric>

namespace weft::detail {
namespace {

/// Two large batches in hand even out those that are slow to make. Small ones are made many at a
/// time, since to wake a thread takes longer than their step.
std::size_t room_for(const std::vector<Tensor>& tensors) {
  Index bytes = 1;
  for (const Tensor& tensor : tensors) bytes += tensor.type().bytes();
  return std::clamp<Index>((Index{1} << 20) / bytes, 2, 64);
}

}  // namespace

BatchStream::BatchStream(const BatchSource& source, const FitOptions& options, Index epoch,
                         Index done)
    : source_(source), epoch_(epoch), random_(Random(options.seed).split("epochs").split(epoch)) {
  if (!source.make()) fail("fit: the source has no function to make its batches");
  const Index count = source.count().value_or(1);
  if (count < 1 || count > std::numeric_limits<std::int32_t>::max())
    fail("fit: a source has from 1 to 2^31 batches in an epoch, not {}", count);
  if (source.count() && options.shuffle) {
    order_.resize(count);
    std::iota(order_.begin(), order_.end(), 0);
    random_.split("order").shuffle(order_);
  }
  producer_ = std::jthread([this, done](const std::stop_token& stop) { produce(stop, done); });
}

BatchStream::Batch BatchStream::make(Index step) const {
  if (source_.count() && step >= *source_.count()) return {};
  const Index number = order_.empty() ? step : order_[step];
  Batch tensors = source_.make()({epoch_, number, random_.split(number)});
  if (tensors.empty() && source_.count())
    fail("fit: the source gave no tensors for batch {}", number);
  for (Tensor& tensor : tensors) tensor = tensor.clone();
  return tensors;
}

void BatchStream::produce(const std::stop_token& stop, Index done) {
  for (bool goes_on = true; goes_on && !stop.stop_requested(); ++done) {
    goes_on = false;
    std::size_t room = 1;
    std::packaged_task<Batch()> task([&] {
      Batch tensors = make(done);
      goes_on = !tensors.empty();
      room = room_for(tensors);
      return tensors;
    });
    task();
    std::unique_lock lock(mutex_);
    ready_.push_back(task.get_future());
    has_changed_.notify_all();
    room_ = room;
    if (ready_.size() >= room_)
      has_changed_.wait(lock, stop, [&] { return ready_.size() <= room_ / 2; });
  }
}

BatchStream::Batch BatchStream::take() {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return !ready_.empty(); });
  std::future<Batch> next = std::move(ready_.front());
  ready_.pop_front();
  if (ready_.size() <= room_ / 2) has_changed_.notify_all();
  return next.get();
}

std::optional<BatchStream::Step> BatchStream::run(const Program& program) {
  const Batch feeds = take();
  const std::vector<Value>& inputs = program.computation().inputs;
  const bool has_rows =
      std::ranges::any_of(inputs, [](const Value& input) { return input.shape().has_batch(); });
  Index rows = has_rows && !feeds.empty() ? check_feeds(inputs, feeds).rows() : 1;
  if (const std::shared_ptr<const Ranks> ranks = program.ranks()) {
    std::array counts{static_cast<double>(rows), feeds.empty() ? 1.0 : 0.0};
    ranks->combine(Combine::sum, counts.data(), 2, DType::f64);
    if (counts[1] > 0 && counts[1] < ranks->count())
      fail("fit: the sources of the ranks have different numbers of batches");
    rows = static_cast<Index>(counts[0]);
  }
  if (feeds.empty()) return std::nullopt;
  if (rows == 0) return Step();  // Its mean would be NaN.
  const std::vector<Tensor> outputs = program(feeds);
  return Step{outputs.empty() ? 0 : outputs[0].item(), rows};
}

}  // namespace weft::detail
