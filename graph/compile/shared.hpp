#pragma once

#include <weft/graph/codegen/generator.hpp>
#include <weft/graph/compile/plan.hpp>

namespace weft::compiler {

/// What the plans of one program have in common, so that a new one need not make it again.
struct Shared {
  struct Body {
    Graph graph;
    Sizes sizes;
    std::weak_ptr<BodyPlan> plan;
  };

  /// Those of the latest plan.
  Folded folded;
  codegen::Routines routines;
  /// The bodies of loops that some plan still runs.
  std::vector<Body> bodies;
};

}  // namespace weft::compiler
