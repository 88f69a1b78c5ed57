#pragma once

// How a learner refuses its options.

#include <string>
#include <string_view>

namespace weft {

/// Throws a SettingError if a learner would need more numbers than is sensible.
void require_model_size(double numbers, std::string_view remedy);

/// A remedy for that.
std::string fewer_columns();

/// Throws a SettingError if an option is `given` although `user` has no use for it.
void refuse_unused(bool given, std::string_view field, std::string_view user);

}  // namespace weft
