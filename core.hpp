#pragma once

// The target weft::core: graphs, ops, autodiff, layers, optimisers, `fit`, and files of variables.

#include <weft/autodiff/autodiff.hpp>
#include <weft/graph/profile.hpp>
#include <weft/graph/program.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/threads.hpp>
#include <weft/io/arrays.hpp>
#include <weft/io/dot.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/io/variables.hpp>
#include <weft/io/write_file.hpp>
#include <weft/models/layers/attention.hpp>
#include <weft/models/layers/convolution.hpp>
#include <weft/models/layers/dense.hpp>
#include <weft/models/layers/experts.hpp>
#include <weft/models/layers/initializers.hpp>
#include <weft/models/layers/recurrent.hpp>
#include <weft/models/layers/regularization.hpp>
#include <weft/models/layers/weighting.hpp>
#include <weft/models/training/fit.hpp>
#include <weft/models/training/lbfgs.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/models/training/schedule.hpp>
#include <weft/models/training/summary.hpp>
#include <weft/ops/ops.hpp>
