#include <weft/graph/run/parallel.hpp>
#include <weft/models/interface/restarts.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// With more rows than this, one attempt keeps the threads busy, and several would multiply memory.
constexpr Index many_rows = 50'000;

std::string prefix_of(std::size_t restart) { return fmt::format("restart{}.", restart); }

void store(const Attempt& attempt, const std::string& prefix, Tensors& tensors) {
  for (const auto& [name, tensor] : attempt.tensors) tensors[prefix + name] = tensor;
  const Summary& summary = attempt.summary;
  tensors[prefix + "history"] = Tensor::from(summary.history, {summary.history.size()});
  tensors[prefix + "place"] =
      Tensor::from({summary.stop == Stop::settled ? 1.0 : 0.0,
                    static_cast<double>(summary.partial_steps), summary.partial_loss},
                   {3});
}

Trained recall(const Trained& all, const std::string& prefix) {
  Trained one;
  for (const auto& [name, tensor] : all.tensors) {
    if (name.starts_with(prefix)) one.tensors[name.substr(prefix.size())] = tensor;
  }
  const Tensor place = one["place"];
  one.summary = {.stop = place.at(0) == 1 ? Stop::settled : Stop::limit,
                 .history = one["history"].to_vector<double>(),
                 .partial_steps = static_cast<Index>(std::fmin(std::fmax(place.at(1), 0), 1e18)),
                 .partial_loss = place.at(2)};
  return one;
}

}  // namespace

Learned best_of_restarts(Index count, const Training& training,
                         const std::function<Attempt(const Training&)>& attempt) {
  const bool in_turn = training.data.rows() > many_rows || training.data.shard.ranks;
  std::vector<Attempt> attempts(count);
  const auto run = [&](int i) {
    const FitControl control{i == 0 || in_turn ? training.control.on_epoch : EpochCallback(),
                             training.control.interrupt};
    const Trained earlier =
        training.earlier != nullptr ? recall(*training.earlier, prefix_of(i)) : Trained();
    Notices notices;
    attempts[i] = attempt({training.data, training.schema, Random(training.seed).split(i).bits(),
                           control, training.earlier != nullptr ? &earlier : nullptr, notices,
                           training.on_other_rows});
    attempts[i].notices = std::move(notices);
  };
  if (in_turn) {
    for (int i = 0; i < count; ++i) run(i);
  } else {
    parallel_for_uneven(static_cast<int>(count), run);
  }

  const Attempt& best = *std::ranges::max_element(attempts, {}, &Attempt::merit);
  Learned learned{best.tensors, best.summary};
  learned.summary.partial_steps = 0;
  learned.summary.partial_loss = 0;
  training.notices.insert(training.notices.end(), best.notices.begin(), best.notices.end());
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    store(attempts[i], prefix_of(i), learned.tensors);
    if (attempts[i].summary.stop == Stop::interrupted) learned.summary.stop = Stop::interrupted;
  }
  return learned;
}

}  // namespace weft
