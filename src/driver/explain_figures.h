// The pictures of an explanation, as HTML with inline SVG. It must have been made with `details`.
#pragma once

#include "driver/explain.h"

namespace tilewright::core {

/// A row for each array, in a box for each group, with arcs from what is read to its readers.
std::string stage_graph_figure(const Explanation& explanation);
/// The tile within its array, and the halos around it.
std::string tile_figure(const ExplainedTile& tile);
std::string roofline_figure(const Explanation& explanation);

}  // namespace tilewright::core
