#pragma once

#include <weft/models/interface/learner.hpp>

namespace weft {

// Each gives prototypes as the rows of a Dataset.

/// Up to `per_class` centres from k-means within each class.
Dataset centres_by_class(const Training& training, Index per_class);

/// The units of a map that win some row, each with its commonest class; and the mean of any class
/// that this leaves out.
Dataset labelled_units(const Training& training, const Trained& map);

}  // namespace weft
