#pragma once

#include <weft/models/report/pictures.hpp>

namespace weft {

/// A self-contained HTML page on a model. `rows` are those of the last scores, or a sample of them.
std::string report_page(const Results& results, const Table& rows);
/// The same for a comparison.
std::string report_page(const Comparison& comparison);
/// The same for a forecast.
std::string report_page(const Forecast& forecast);

}  // namespace weft
