#pragma once

#include <weft/io/text/missing_marks.hpp>
#include <weft/io/text/sample.hpp>

namespace weft {

enum class FirstRow : std::uint8_t {
  names,
  presumably_names,  ///< Texts above texts, with no sign either way.
  data,
  either
};

/// Whether the first of `rows` names the columns, by how it differs from the others.
FirstRow judge_first_row(Records rows, const MissingMarks& marks);

}  // namespace weft
