#include <weft/models/prepare/dataset.hpp>
#include <weft/models/prepare/strata.hpp>

#include <zlib.h>

#include <algorithm>
#include <numeric>

namespace weft {

std::vector<std::vector<std::int32_t>> rows_by_class(const Tensor& labels, Index classes) {
  std::vector<std::vector<std::int32_t>> members(classes);
  std::int32_t row = 0;
  for (const std::int32_t label : labels.elements<std::int32_t>()) {
    if (label >= 0) members.at(label).push_back(row);
    ++row;
  }
  return members;
}

Tensor column_quantiles(const Tensor& rows, Index count) {
  const Index width = rows.shape()[1];
  const Index stride = rows.shape()[0] / 10'000 + 1;
  const std::span<const float> elements = rows.elements<float>();
  Tensor cuts = Tensor::zeros({count, width});
  for (Index column = 0; column < width; ++column) {
    std::vector<float> values;
    for (Index i = column; i < rows.size(); i += stride * width) values.push_back(elements[i]);
    std::ranges::sort(values);
    const Index below_top =
        std::max<Index>(std::ranges::lower_bound(values, values.back()) - values.begin() - 1, 0);
    for (Index i = 0; i < count; ++i) {
      const float cut = values[std::min((i + 1) * std::ssize(values) / (count + 1), below_top)];
      const auto above = std::ranges::upper_bound(values, cut);
      cuts.elements<float>()[i * width + column] =
          above == values.end() ? cut : std::midpoint(cut, *above);
    }
  }
  return cuts;
}

Dataset Dataset::select(std::span<const std::int32_t> numbers) const {
  auto [part, local] = shard.select(numbers);
  return {select_rows(x, local), select_rows(y, local), std::move(part)};
}

Tensor Dataset::sample(Index count, Random random) const {
  if (!shard.ranks && rows() <= count) return x;
  std::vector<std::int32_t> numbers(rows());
  std::iota(numbers.begin(), numbers.end(), 0);
  if (rows() > count) random.shuffle(numbers);
  numbers.resize(std::min(count, rows()));
  const Dataset part = select(numbers);
  if (!shard.ranks) return part.x;
  Tensor all = Tensor::zeros(x.shape().with(0, std::ssize(numbers)));
  for (Index local = 0; const Index row : part.shard.numbers) {
    all.rows(row, row + 1).assign(part.x.rows(local, local + 1));
    ++local;
  }
  shard.ranks->combine(Combine::sum, all.data(), all.size(), all.dtype());
  return all;
}

Index Dataset::fingerprint() const {
  std::uint32_t own = 0;
  for (Index row = 0; row < x.shape()[0]; ++row) {
    uLong crc = 0;
    for (const Tensor* tensor : {&x, &y}) {
      const Index bytes = tensor->type().bytes() / x.shape()[0];
      crc = crc32_z(crc, static_cast<const Bytef*>(tensor->data()) + row * bytes, bytes);
    }
    own += static_cast<std::uint32_t>(crc);
  }
  std::vector<double> all{static_cast<double>(own)};
  if (shard.ranks) shard.ranks->add_up(all);
  return static_cast<Index>(all[0]) % (Index{1} << 32) + 1;
}

}  // namespace weft
