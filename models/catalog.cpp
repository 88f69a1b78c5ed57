#include <weft/io/text/words.hpp>
#include <weft/models/catalog.hpp>
#include <weft/models/models.hpp>

namespace weft {
namespace {

using Maker = std::unique_ptr<Model> (*)(DataOptions);

template <class Learner>
std::unique_ptr<Model> make_default(DataOptions data) {
  return std::make_unique<Learner>(typename Learner::Options{}, std::move(data));
}

std::vector<Maker> makers() {
  return {make_default<Mlp>,        make_default<Linear>,     make_default<Moe>,
          make_default<Gmm>,        make_default<Som>,        make_default<KMeans>,
          make_default<Lvq>,        make_default<Svm>,        make_default<Hebb>,
          make_default<Adaline>,    make_default<Perceptron>, make_default<Rosenblatt>,
          make_default<RuleNetwork>};
}

}  // namespace

std::vector<std::string> model_kinds() {
  std::vector<std::string> kinds;
  for (const Maker maker : makers()) kinds.push_back(maker({})->kind());
  return kinds;
}

std::unique_ptr<Model> Model::make(const std::string& kind, const Settings& settings,
                                   const DataOptions& data) {
  for (const Maker maker : makers()) {
    std::unique_ptr<Model> model = maker(data);
    if (model->kind() != kind) continue;
    for (const auto& [name, text] : settings) model->set(name, text);
    return model;
  }
  throw SettingError(fmt::format("--model must be one of {}, not {}", joined(model_kinds(), ", "),
                                 in_quotes(kind)));
}

}  // namespace weft
