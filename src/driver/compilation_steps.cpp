#include "driver/compilation_steps.h"

namespace tilewright::core {
namespace {

void add_roots(const Stmt& stmt, std::vector<Stmt>& roots) {
    if (stmt.as<Produce>() != nullptr) return roots.push_back(stmt);
    for_each_child(stmt, [&](const Stmt& child) { add_roots(child, roots); });
}

}  // namespace

std::optional<int> stage_stored_as(const StageGraph& graph, Symbol storage) {
    if (const auto id = graph.find(storage)) return id;
    // Further components, and further places, have a number after the stage's name.
    const std::string& name = storage.str();
    const size_t end = name.find_last_not_of("0123456789");
    if (end == std::string::npos || end + 1 == name.size()) return std::nullopt;
    return stage_stored_as(graph, Symbol(name.substr(0, end)));
}

std::vector<Stmt> roots_of(const Stmt& body) {
    std::vector<Stmt> roots;
    add_roots(body, roots);
    return roots;
}

}  // namespace tilewright::core
