#pragma once

#include <weft/models/report/pictures.hpp>

namespace weft {

// Each is one self-contained HTML page.

/// `rows` are those of the last scores, or a sample of them.
std::string report_page(const Results& results, const Table& rows);
std::string report_page(const Comparison& comparison);
std::string report_page(const Forecast& forecast);

}  // namespace weft
