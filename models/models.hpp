#pragma once

#include <weft/models/mixture/em.hpp>
#include <weft/models/mixture/gmm.hpp>
#include <weft/models/mixture/moe.hpp>
#include <weft/models/mlp/linear.hpp>
#include <weft/models/mlp/mlp.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/models/prototypes/kmeans.hpp>
#include <weft/models/prototypes/lvq.hpp>
#include <weft/models/prototypes/som.hpp>
