#pragma once

// What the rows of the table of op cases are written with. Each family of ops has a file of rows.

#include <weft/eigen.hpp>

#include "cases.hpp"

namespace weft::test::cases {

using enum Sample;
using M = RowMatrix<double>;
using Ms = const std::vector<M>&;
using In = const Inputs&;
using Cases = std::vector<OpCase>;

/// Adds a row, and gives it, so that its flags can be set.
OpCase& add(Cases& cases, std::string name, std::vector<Sample> samples, OpFunction apply,
            const std::function<M(Ms)>& reference);

/// Marks the rows from `first` on.
void refused_by_onnx(Cases& cases, std::size_t first);

M generate(Index rows, Index columns, const std::function<double(Index, Index)>& element);

void add_elementwise(Cases& cases);
void add_distributions(Cases& cases);
void add_reductions(Cases& cases);
void add_shapes(Cases& cases);
void add_arrays(Cases& cases);
void add_products(Cases& cases);
void add_matrices(Cases& cases);

}  // namespace weft::test::cases
