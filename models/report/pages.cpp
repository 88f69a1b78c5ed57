#include <weft/io/plot/page.hpp>
#include <weft/io/words.hpp>
#include <weft/models/report/pages.hpp>
#include <weft/models/report/summaries.hpp>

namespace weft {
namespace {

template <class Subject>
plot::Page opening(const Subject& subject, const Notices& notices) {
  const std::vector<std::string> lines = headlines(subject);
  plot::Page page(lines[0]);
  for (std::size_t i = 1; i < lines.size(); ++i) page.paragraph(lines[i]);
  for (const std::string& notice : first_few(notices)) page.paragraph("note: " + notice);
  return page;
}

void add_section(plot::Page& page, const std::string& heading, std::vector<std::string> pictures) {
  std::erase(pictures, "");
  if (!pictures.empty()) page.heading(heading);
  page.figures(pictures);
}

}  // namespace

std::string report_page(const Results& results, const Table& rows) {
  const Model& model = results.model;
  const auto parts = results.parts();
  Notices notices;
  for (const auto& [name, scores] : parts)
    notices.insert(notices.end(), scores->notices.begin(), scores->notices.end());
  plot::Page page = opening(results, notices);
  for (const Grid& table : tables(results)) page.table(table);

  std::vector<std::string> pictures = predicted_against_actual(model, rows);
  if (!parts.empty() && model.schema().has_labels())
    pictures.push_back(confusion_picture(*parts.back().second, model.schema().labels()));
  pictures.insert(pictures.end(), {decision_regions(model, rows), expert_regions(model, rows)});
  add_section(page, results.test ? "On the test rows" : "On the training rows", pictures);
  add_section(page, "Training", {learning_curve(model)});
  add_section(page, "What the model learned", learner_pictures(model));
  return page.html();
}

std::string report_page(const Comparison& comparison) {
  plot::Page page = opening(comparison, comparison.notices);
  page.figures({comparison_picture(comparison)});
  page.table(tables(comparison)[0]);
  return page.html();
}

std::string report_page(const Forecast& forecast) {
  plot::Page page = opening(forecast, forecast.series.notices);
  page.figures({forecast_picture(forecast), learning_curve(forecast.forecaster.model())});
  for (Grid table : tables(forecast)) {
    table.resize(std::min<std::size_t>(table.size(), 101));
    page.table(table);
  }
  return page.html();
}

}  // namespace weft
