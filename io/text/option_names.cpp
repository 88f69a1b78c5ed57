#include <weft/io/text/option_names.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

namespace weft {
namespace {

std::atomic<bool> names_flags = false;

std::string flag_for(std::string_view field, std::string_view value) {
  std::string name(field.substr(field.find_last_of(".:") + 1));
  std::ranges::replace(name, '_', '-');
  return fmt::format("--{}{}{}", name, value.empty() ? "" : " ", value);
}

}  // namespace

void name_options_as_flags() { names_flags = true; }

std::string option(std::string_view field, std::string_view value) {
  return option_spelled(fmt::format("{}{}{}", field, value.empty() ? "" : " = ", value),
                        flag_for(field, value));
}

std::string option_listing(std::string_view field, std::string_view item) {
  return option_spelled(fmt::format("{} = {{{}}}", field, item), flag_for(field, item));
}

std::string option_spelled(std::string_view in_cpp, std::string_view as_flag) {
  return names_flags ? std::string(as_flag) : fmt::format("`{}`", in_cpp);
}

}  // namespace weft
