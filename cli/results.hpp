#pragma once

#include <weft/models/model.hpp>

namespace weft::cli {

/// What a command found out about a model.
struct Results {
  const Model& model;
  std::optional<FitReport> fit{};
  std::optional<Scores> test{};
};

std::string as_text(const Results& results);
std::string as_json(const Results& results);

}  // namespace weft::cli
