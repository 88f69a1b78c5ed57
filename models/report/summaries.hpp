#pragma once

// Results in words and tables, for the terminal and for pages alike.

#include <weft/io/text/grid.hpp>
#include <weft/models/report/results.hpp>

namespace weft {

/// The first line says what was done, and the others how it went.
std::vector<std::string> headlines(const Results& results);
std::vector<std::string> headlines(const Comparison& comparison);
std::vector<std::string> headlines(const Forecast& forecast);

std::vector<Grid> tables(const Results& results);
std::vector<Grid> tables(const Comparison& comparison);
std::vector<Grid> tables(const Forecast& forecast);

/// The commonest pairs of a true and another predicted class.
Grid commonest_mistakes(const Scores& scores, const std::vector<std::string>& labels);

/// "up", "level" or "down" for a window of signs, and otherwise the number.
std::string step_text(const Forecast& forecast, double step);

}  // namespace weft
