#pragma once

#include <weft/autodiff/check/report.hpp>

namespace weft {

/// Runs the kernel of `node`, whose shapes are all fixed, and tests each promise that its op makes.
/// It adds what is wrong to the report, and returns the output.
Tensor check_kernel(const Value& node, const std::vector<Tensor>& arguments, Report& report);

/// The first position at which the tensors differ by more than `tolerance` times the largest
/// element of `expected`, if there is one.
std::optional<Index> first_difference(const Tensor& actual, const Tensor& expected,
                                      double tolerance);

}  // namespace weft
