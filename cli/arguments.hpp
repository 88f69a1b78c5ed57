#pragma once

#include <weft/models/selection/compare.hpp>
#include <weft/models/series/forecast.hpp>

namespace weft::cli {

struct Arguments {
  std::string command;
  std::string data;
  std::string test;
  std::string test_labels;
  /// The file to use, or to resume.
  std::string model_file;
  std::string start;
  std::string rules_file;
  std::string output;
  std::string report;
  std::string kind;
  Settings settings;
  DataOptions columns;
  ReadOptions read;
  CompareOptions compare;
  std::vector<std::string> candidates;
  SeriesOptions series;
  ForecastOptions forecast;
  int threads = 0;
  bool json = false;
  bool details = false;
  bool as_rules = false;
  bool exact_text = false;
};

/// Nothing, if help was asked for; it is printed if `speaks`. Bad usage is a SettingError.
std::optional<Arguments> parse_arguments(int count, const char* const* words, bool speaks);

}  // namespace weft::cli
