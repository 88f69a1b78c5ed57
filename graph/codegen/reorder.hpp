#pragma once

#include <weft/graph/codegen/code.hpp>

namespace weft::codegen {

/// The instructions of a loop's body, in an order that seldom waits for a result. The body has no
/// inner loop, and loads nothing that it has stored on the same turn.
std::vector<Id> reorder(const std::vector<Instruction>& all, const std::vector<Id>& body,
                        const Target& target);

}  // namespace weft::codegen
