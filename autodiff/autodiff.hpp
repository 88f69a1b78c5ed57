#pragma once

#include <weft/autodiff/check/derivation.hpp>
#include <weft/autodiff/check/gradient.hpp>
#include <weft/autodiff/check/op.hpp>
#include <weft/autodiff/check/update.hpp>
#include <weft/autodiff/custom_gradient.hpp>
#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/jacobian.hpp>
#include <weft/autodiff/loops/scan.hpp>
#include <weft/autodiff/loops/vmap.hpp>
