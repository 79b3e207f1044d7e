#include "schedule/tree.h"

#include "support/overloaded.h"

namespace tilewright::core {
namespace {

class Printer {
public:
    explicit Printer(const StageGraph& graph) : graph_(graph) {}

    std::string print(const Tree& tree, const Compute* compute, size_t depth) const {
        std::string out;
        const auto line = [&](const std::string& text) {
            out += std::string(2 * depth, ' ') + text + "\n";
        };
        const auto visitor = Overloaded{
            [&](const Sequence& node) {
                for (const Tree& child : node.children) out += print(child, compute, depth);
            },
            [&](const Band& node) {
                for (const Loop& loop : node.loops) {
                    line(describe(loop, compute->tiling));
                    ++depth;
                }
                out += print(node.body, compute, depth);
            },
            [&](const Statement& node) { line(describe(node, *compute)); },
            [&](const Compute& node) {
                line(fmt::format("compute {}:", graph_[node.stage].name()));
                out += print(node.body, &node, depth + 1);
            },
            [&](const Storage& node) {
                for (const int stage : node.stages)
                    line(fmt::format("store {}", graph_[stage].name()));
                out += print(node.body, compute, depth);
            },
        };
        std::visit(visitor, tree->kind);
        return out;
    }

private:
    static std::string describe(const Loop& loop, const Tiling& tiling) {
        const std::string name = tiling.axes[loop.axis].name.str();
        const std::string position = tiling.position(loop.axis);
        return fmt::format("{} {}{}:", loop.kind == LoopKind::serial ? "for" : to_string(loop.kind),
                           name, position == name ? "" : " = " + position);
    }

    std::string describe(const Statement& statement, const Compute& compute) const {
        std::string text = fmt::format("{} = ...", graph_[compute.stage].name());
        if (statement.streams) text += ", streamed";
        for (const Statement::Lookahead& ahead : statement.prefetches) {
            text += fmt::format(", prefetching {} at {} + {}", graph_[ahead.array].name(),
                                compute.tiling.axes[ahead.axis].name, ahead.distance);
        }
        return text;
    }

    const StageGraph& graph_;
};

}  // namespace

std::string to_string(const Tree& tree, const StageGraph& graph) {
    return Printer(graph).print(tree, nullptr, 0);
}

}  // namespace tilewright::core
