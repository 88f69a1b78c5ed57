#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/mixture/gmm.hpp>
#include <weft/models/mixture/moe.hpp>
#include <weft/models/mlp/linear.hpp>
#include <weft/models/mlp/mlp.hpp>
#include <weft/models/neurons/neurons.hpp>
#include <weft/models/prototypes/kmeans.hpp>
#include <weft/models/prototypes/lvq.hpp>
#include <weft/models/prototypes/som.hpp>
#include <weft/models/rules/rule_network.hpp>
#include <weft/models/selection/catalog.hpp>
#include <weft/models/svm/svm.hpp>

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
  throw SettingError(fmt::format("{} must be one of {}, not {}", option_spelled("kind", "--model"),
                                 joined(model_kinds(), ", "), in_quotes(kind)));
}

}  // namespace weft
