#pragma once

// How a message names an option. To a C++ program it is a field, as in `SeriesOptions::allow_gaps`,
// and to a user of the command it is a flag, as in --allow-gaps.

#include <string>
#include <string_view>

namespace weft {

/// From now on, messages name flags. The command calls it as it starts.
void name_options_as_flags();

/// `field` is as C++ has it: "ReadOptions::encoding", or "descent.rate" for a learner's own. Its
/// flag is its last part, with dashes for underscores.
std::string option(std::string_view field, std::string_view value = "");
/// The same for a list that holds one item.
std::string option_listing(std::string_view field, std::string_view item);
/// For an option whose two spellings differ by more than that.
std::string option_spelled(std::string_view in_cpp, std::string_view as_flag);

}  // namespace weft
