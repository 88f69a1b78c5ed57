#include <weft/io/text/grid.hpp>
#include <weft/io/words.hpp>
#include <weft/models/report/summaries.hpp>

#include "printing.hpp"

namespace weft::cli {
namespace {

/// A wider matrix would not fit a terminal.
constexpr std::size_t most_classes_in_full = 30;

template <class Subject>
std::string lines_and_tables(const Subject& subject) {
  std::string text = joined(headlines(subject), "\n") + "\n";
  for (const Grid& table : tables(subject)) text += "\n" + aligned(table);
  return text;
}

std::string confusion_matrix(const std::string& part, const Scores& scores,
                             const std::vector<std::string>& labels) {
  if (labels.size() > most_classes_in_full)
    return fmt::format("commonest mistakes on the {} rows\n{}", part,
                       aligned(commonest_mistakes(scores, labels), 2));
  const bool numbered = joined(labels, "  ").size() > 80;
  Grid grid{{""}};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    grid[0].push_back(numbered ? fmt::format("({})", i + 1) : labels[i]);
    grid.push_back({numbered ? fmt::format("({}) {:.30}", i + 1, labels[i]) : labels[i]});
    for (const Index count : scores.confusion[i])
      grid.back().push_back(count == 0 ? "." : std::to_string(count));
  }
  return fmt::format("confusion on the {} rows: true class down, predicted across\n{}", part,
                     aligned(grid));
}

}  // namespace

std::string as_text(const Results& results) {
  const auto parts = results.parts();
  if (parts.empty()) return results.model.describe();
  const auto& [name, scores] = parts.back();
  if (scores->confusion.empty()) return lines_and_tables(results);
  return lines_and_tables(results) + "\n" +
         confusion_matrix(name, *scores, results.model.schema().labels());
}

std::string as_text(const Comparison& comparison) { return lines_and_tables(comparison); }

std::string as_text(const Forecast& forecast) { return lines_and_tables(forecast); }

std::string as_text(const WeightedRules& weighted, const ShortRules& shorter,
                    std::string_view rows) {
  return fmt::format(
      "weighted rules\n"
      "Add a conclusion's weights to get its net. As a condition of another, it gives that one's\n"
      "weight times tanh(net / 2). The class with the largest net wins; one without rules has 0.\n"
      "{}\n{}\nM-of-N rules, which agree with the model on {:.1f}% of {}\n{}",
      weighted.holds_at_zero ? "In a tie, the class with rules wins.\n" : "", to_string(weighted),
      100 * shorter.agreement, rows, to_string(shorter));
}

}  // namespace weft::cli
