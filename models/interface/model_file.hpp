#pragma once

#include <weft/models/interface/learner.hpp>

namespace weft {

/// docs/model-files.md describes the format.
struct ModelFile {
  std::string kind;
  Trained trained;
};

void write_model_file(const std::string& path, const ModelFile& model);
ModelFile read_model_file(const std::string& path);

}  // namespace weft
