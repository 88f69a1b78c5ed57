#include <weft/models/interface/scorer.hpp>
#include <weft/models/interface/scores.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

double ratio(Index part, Index whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

std::optional<double> Scores::find(std::string_view metric) const {
  for (const auto& [name, value] : metrics) {
    if (name == metric) return value;
  }
  return std::nullopt;
}

double Scores::operator[](std::string_view metric) const {
  const std::optional<double> value = find(metric);
  if (!value) fail("these scores have no {}", metric);
  return *value;
}

Scorer::Scorer(const Schema& schema) : schema_(&schema) {
  if (schema.has_labels()) {
    confusion_.assign(schema.outputs(), std::vector<Index>(schema.outputs()));
  } else {
    sums_.resize(schema.outputs());
  }
}

void Scorer::add_labels(const Tensor& truth, const Tensor& predicted,
                        const Tensor& log_probabilities) {
  const auto labels = truth.elements<std::int32_t>();
  const auto guesses = predicted.elements<std::int32_t>();
  for (Index row = 0; row < truth.size(); ++row) {
    if (labels[row] < 0) {
      // For clusters it may just be missing.
      if (schema_->task == Task::classify) ++unknown_;
      continue;
    }
    ++rows_;
    ++confusion_.at(labels[row]).at(guesses[row]);
    if (log_probabilities.size() == 0) continue;
    log_loss_ =
        log_loss_.value_or(0) - log_probabilities.at(row * schema_->outputs() + labels[row]);
  }
}

void Scorer::add_numbers(const Tensor& truth, const Tensor& predicted) {
  for (Index i = 0; i < truth.size();) {
    ++rows_;
    for (std::size_t target = 0; target < sums_.size(); ++target, ++i) {
      const Field& field = schema_->targets[target];
      Sums& sums = sums_[target];
      const double y = field.unscaled(truth.at(i));
      sums.error_squares += std::pow(field.unscaled(predicted.at(i)) - y, 2);
      sums.baseline_squares += std::pow(field.mean - y, 2);
      sums.baseline_errors += field.mean - y;
    }
  }
}

void Scorer::add_other_ranks(const Ranks& ranks) {
  const auto each_number = [&](const auto& visit) {
    visit(rows_);
    visit(unknown_);
    for (std::vector<Index>& row : confusion_) std::ranges::for_each(row, visit);
    for (Sums& sums : sums_) {
      for (double* sum : {&sums.error_squares, &sums.baseline_squares, &sums.baseline_errors})
        visit(*sum);
    }
  };
  std::vector<double> numbers{log_loss_ ? 1.0 : 0.0, log_loss_.value_or(0)};
  each_number([&](auto& number) { numbers.push_back(static_cast<double>(number)); });
  ranks.add_up(numbers);
  if (numbers[0] > 0) log_loss_ = numbers[1];
  auto next = numbers.begin() + 2;
  each_number([&]<class T>(T& number) { number = static_cast<T>(*next++); });
}

void Scorer::score_labels(Scores& scores) const {
  const std::vector<Index>& trained = schema_->targets[0].counts;
  const auto commonest =
      static_cast<std::size_t>(std::max_element(trained.begin(), trained.end()) - trained.begin());
  Index right = 0;
  Index classes = unknown_ > 0 ? 1 : 0;
  double recalls = 0;
  for (std::size_t label = 0; label < confusion_.size(); ++label) {
    const Index count =
        std::accumulate(confusion_[label].begin(), confusion_[label].end(), Index{0});
    if (label == commonest) scores.baseline = ratio(count, rows_ + unknown_);
    if (count == 0) continue;
    right += confusion_[label][label];
    recalls += ratio(confusion_[label][label], count);
    ++classes;
  }
  scores.metrics = {{"accuracy", ratio(right, rows_ + unknown_)},
                    {"balanced_accuracy", recalls / static_cast<double>(classes)}};
  if (log_loss_) scores.metrics.emplace_back("log_loss", *log_loss_ / static_cast<double>(rows_));
  scores.confusion = confusion_;
}

void Scorer::score_numbers(Scores& scores) const {
  Sums all;
  double explained = 0;
  bool varies = true;
  for (const Sums& sums : sums_) {
    all.error_squares += sums.error_squares;
    all.baseline_squares += sums.baseline_squares;
    const double squares =
        sums.baseline_squares - std::pow(sums.baseline_errors, 2) / static_cast<double>(rows_);
    explained += (1 - sums.error_squares / squares) / static_cast<double>(sums_.size());
    varies = varies && squares > 1e-10 * sums.baseline_squares;
  }
  const auto count = static_cast<double>(rows_ * std::ssize(sums_));
  scores.metrics = {{"rmse", std::sqrt(all.error_squares / count)}};
  if (varies) scores.metrics.emplace_back("r2", explained);
  scores.baseline = std::sqrt(all.baseline_squares / count);
}

Scores Scorer::scores() const {
  Scores scores;
  if (rows_ + unknown_ == 0) return scores;
  if (schema_->has_labels()) {
    score_labels(scores);
  } else {
    score_numbers(scores);
  }
  return scores;
}

}  // namespace weft
