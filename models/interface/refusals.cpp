#include <weft/io/text/option_names.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/interface/settings.hpp>

namespace weft {

void require_model_size(double numbers, std::string_view remedy) {
  constexpr double limit = 1e8;
  if (numbers <= limit) return;
  throw SettingError(
      fmt::format("the model would have {:.3g} parameters, past the limit of {:.0e}; {}", numbers,
                  limit, remedy));
}

std::string fewer_columns() {
  return "leave some columns out with " + option("DataOptions::ignore");
}

void refuse_unused(bool given, std::string_view field, std::string_view user) {
  if (given)
    throw SettingError(fmt::format("{} does not use {}; leave it out", user, option(field)));
}

}  // namespace weft
