#pragma once

// Rows that the tables of several learners' options share.

#include <weft/models/interface/settings.hpp>

namespace weft {

inline Setting exact_epochs(std::optional<Index>& epochs) {
  return {"epochs", epochs, whole_number(1),
          "Run exactly this many; without it, training stops by itself"};
}

inline Setting number_of_restarts(Index& restarts) {
  return {"restarts", restarts, whole_number(1, 1000), "Train this many times, and keep the best"};
}

inline Setting rows_in_a_step(std::optional<Index>& rows) {
  return {"batch", rows, whole_number(0), "Rows in a step; 0 is all of them"};
}

inline Setting learning_rate(std::optional<double>& rate, double most = 1e30) {
  return {"rate", rate, real_number(1e-30, most), "The learning rate"};
}

}  // namespace weft
