#pragma once

#include <weft/models/report/results.hpp>
#include <weft/models/rules/m_of_n.hpp>

namespace weft::cli {

std::string as_text(const Results& results);
std::string as_text(const Comparison& comparison);
std::string as_text(const Forecast& forecast);
/// `rows` says what the short rules were measured on.
std::string as_text(const WeightedRules& weighted, const ShortRules& shorter,
                    std::string_view rows);

std::string as_json(const Results& results);
std::string as_json(const Comparison& comparison);
std::string as_json(const Forecast& forecast);

}  // namespace weft::cli
