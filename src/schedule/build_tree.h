#pragma once

#include "schedule/directive.h"
#include "schedule/tree.h"

namespace tilewright::core {

/// Builds the tree that directives describe; what they leave open is inlined and serial. Refuses a
/// schedule under which a value could be read before it is written, or that breaks a dependence of
/// an update. The directives add no stages: see `add_stages`.
Tree build_tree(const StageGraph& graph, const Directives& directives);

}  // namespace tilewright::core
