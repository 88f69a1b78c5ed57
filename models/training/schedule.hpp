#pragma once

#include <weft/graph/value.hpp>

#include <functional>

namespace weft {

/// Builds the factor on a rate from the number of steps taken so far, an f64 scalar.
using Schedule = std::function<Value(const Value& step)>;

/// From 1 down to `last` along half a cosine, and then level (Loshchilov and Hutter 2017).
Schedule cosine_decay(Index steps, double last = 0);
/// From 1 down to `last` in a straight line, and then level.
Schedule linear_decay(Index steps, double last = 0);
/// Falls smoothly by `factor` in every `steps`.
Schedule exponential_decay(Index steps, double factor);
/// Drops by `factor` after every `steps`.
Schedule step_decay(Index steps, double factor);
/// 1 / (1 + step / steps), which meets the conditions of Robbins and Monro (1951).
Schedule inverse_time_decay(Index steps);
/// Rises to 1 in a straight line, and then follows `after` from its start, or stays level.
Schedule warmup(Index steps, Schedule after = {});

/// A new f64 variable that counts the runs of any program that has updates and reads it.
Value step_counter(Graph graph, const std::string& name, std::source_location place = WEFT_HERE);

}  // namespace weft
