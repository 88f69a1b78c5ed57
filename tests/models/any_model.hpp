#pragma once

#include <weft/models/selection/catalog.hpp>

#include "support.hpp"

namespace weft::test {

inline std::string bytes_of(const Model& model) {
  const Folder folder;
  model.save(folder.path("model"));
  return contents_of(folder.path("model"));
}

/// A model of any kind that suits `blobs`.
inline std::unique_ptr<Model> make(const std::string& kind, const Settings& given = {}) {
  Settings settings = given;  // NOLINT(performance-unnecessary-copy-initialization): it is changed.
  if (kind == "rules")
    settings["rules"] = "IF a > 0.5 THEN class = c0\nIF a < 0.5 AND b > 0 THEN class = c1";
  if (kind == "rosenblatt") settings["units"] = "1000";
  return Model::make(kind, settings, {.target = {"class"}});
}

}  // namespace weft::test
