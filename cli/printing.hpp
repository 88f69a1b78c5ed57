#pragma once

#include <weft/models/report/results.hpp>

namespace weft::cli {

std::string as_text(const Results& results);
std::string as_text(const Comparison& comparison);
std::string as_text(const Forecast& forecast);

std::string as_json(const Results& results);
std::string as_json(const Comparison& comparison);
std::string as_json(const Forecast& forecast);

}  // namespace weft::cli
