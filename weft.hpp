#pragma once

// The target weft::weft: the core, and tables, the built-in learners and their reports.

#include <weft/core.hpp>
#include <weft/io/plot/charts.hpp>
#include <weft/io/tables/write_table.hpp>
#include <weft/models/mixture/em.hpp>
#include <weft/models/mixture/gmm.hpp>
#include <weft/models/mixture/moe.hpp>
#include <weft/models/mlp/linear.hpp>
#include <weft/models/mlp/mlp.hpp>
#include <weft/models/neurons/neuron_rules.hpp>
#include <weft/models/neurons/neurons.hpp>
#include <weft/models/prepare/schema_file.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/models/prototypes/kmeans.hpp>
#include <weft/models/prototypes/lvq.hpp>
#include <weft/models/prototypes/som.hpp>
#include <weft/models/report/pages.hpp>
#include <weft/models/rules/extract.hpp>
#include <weft/models/rules/logic.hpp>
#include <weft/models/rules/m_of_n.hpp>
#include <weft/models/rules/rule_network.hpp>
#include <weft/models/selection/catalog.hpp>
#include <weft/models/selection/compare.hpp>
#include <weft/models/series/forecast.hpp>
#include <weft/models/svm/svm.hpp>

// For std::clock, with which programs time their steps.
#include <ctime>
