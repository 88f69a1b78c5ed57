#pragma once

#include <string>
#include <vector>

namespace weft::cli {

/// An option of one or more learners, as --help shows it.
struct LearnerFlag {
  std::string name;
  std::string placeholder;
  std::string help;
  std::string group;
};

/// Made from the learners' own tables of options. Those also check the values.
const std::vector<LearnerFlag>& learner_flags();

}  // namespace weft::cli
