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

  /// Whether the program has met so many sizes that it is likely to meet more. Its plans then use
  /// code that serves any size, though it may be a little slower.
  [[nodiscard]] bool sizes_vary() const { return plans >= 3; }

  Index plans = 0;
  /// Those of the latest plan.
  Folded folded;
  codegen::Routines routines;
  /// The bodies of loops that some plan still runs.
  std::vector<Body> bodies;
};

}  // namespace weft::compiler
