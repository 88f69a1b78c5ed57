#include "learner_flags.hpp"

#include <weft/io/words.hpp>
#include <weft/models/interface/model.hpp>
#include <weft/models/selection/catalog.hpp>

#include <algorithm>

namespace weft::cli {
namespace {

/// Up to this many kinds of model are named beside a flag.
constexpr std::size_t few_kinds = 3;

/// What a flag means to some kinds of model.
struct Meaning {
  std::string placeholder;
  std::string help;
  std::vector<std::string> kinds;
};

struct FlagUses {
  std::string name;
  std::vector<Meaning> meanings;
};

/// The row's help, with its choices and any default that it has.
Meaning meaning_of(const Setting& setting) {
  const std::string usual = setting.get();
  std::vector<std::string> choices = split(setting.placeholder(), '|');
  if (choices.size() == 1) {
    const bool has_default = !usual.empty() && usual != "auto";
    return {setting.placeholder(), setting.help() + (has_default ? " (" + usual + ")" : ""), {}};
  }
  std::ranges::replace(choices, usual, usual + " (the default)");
  const std::string last = choices.back();
  choices.pop_back();
  return {"NAME", fmt::format("{}: {} or {}", setting.help(), joined(choices, ", "), last), {}};
}

/// The element whose `member` equals that of `fresh`, which is added if there is none.
template <class T>
T& find_or_add(std::vector<T>& all, std::string T::* member, T fresh) {
  const auto found = std::ranges::find(all, fresh.*member, member);
  return found != all.end() ? *found : all.emplace_back(std::move(fresh));
}

/// A flag of a few learners is listed under their names. One whose meaning depends on the learner
/// gets a line for each meaning.
LearnerFlag as_flag(const FlagUses& uses) {
  const Meaning& first = uses.meanings.front();
  if (uses.meanings.size() == 1) {
    return {uses.name, first.placeholder, first.help,
            first.kinds.size() > few_kinds ? "Training" : joined(first.kinds, ", ")};
  }
  std::vector<std::string> lines;
  for (const auto& [placeholder, help, kinds] : uses.meanings)
    lines.push_back(kinds.size() > few_kinds ? help
                                             : fmt::format("{} [{}]", help, joined(kinds, ", ")));
  return {uses.name, first.placeholder, joined(lines, "\n"), "Training"};
}

std::vector<LearnerFlag> collect_flags() {
  std::vector<FlagUses> all;
  for (const std::string& kind : model_kinds()) {
    const std::unique_ptr<Model> model = Model::make(kind);
    for (const Setting& setting : model->setting_table()) {
      if (setting.help().empty()) continue;
      FlagUses& uses = find_or_add(all, &FlagUses::name, {setting.name(), {}});
      find_or_add(uses.meanings, &Meaning::help, meaning_of(setting)).kinds.push_back(kind);
    }
  }
  std::vector<LearnerFlag> flags(all.size());
  std::ranges::transform(all, flags.begin(), as_flag);
  return flags;
}

}  // namespace

const std::vector<LearnerFlag>& learner_flags() {
  static const std::vector<LearnerFlag> flags = collect_flags();
  return flags;
}

}  // namespace weft::cli
