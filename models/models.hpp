#pragma once

#include <weft/models/mixture/em.hpp>
#include <weft/models/mixture/gmm.hpp>
#include <weft/models/mixture/moe.hpp>
#include <weft/models/mlp/linear.hpp>
#include <weft/models/mlp/mlp.hpp>
#include <weft/models/neurons/neuron_rules.hpp>
#include <weft/models/neurons/neurons.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/models/prototypes/kmeans.hpp>
#include <weft/models/prototypes/lvq.hpp>
#include <weft/models/prototypes/som.hpp>
#include <weft/models/rules/logic.hpp>
#include <weft/models/rules/m_of_n.hpp>
#include <weft/models/rules/rule_file.hpp>
#include <weft/models/rules/rule_network.hpp>
#include <weft/models/svm/svm.hpp>
