#include "schedule/tree.h"

#include <utility>

namespace tilewright::core {
namespace {

class Printer {
public:
    explicit Printer(const StageGraph& graph) : graph_(graph) {}

    std::string text(const Tree& tree) && {
        print(tree);
        return std::move(text_);
    }

private:
    void print(const Tree& tree) {
        std::visit([this](const auto& node) { this->print(node); }, tree->kind);
    }

    void line(const std::string& words) { text_ += std::string(2 * depth_, ' ') + words + "\n"; }

    void indented(const Tree& tree, size_t levels = 1) {
        depth_ += levels;
        print(tree);
        depth_ -= levels;
    }

    const Walk::Member& member(int stage) const {
        return *std::ranges::find(walk_->members, stage, &Walk::Member::stage);
    }

    void print(const Sequence& node) {
        for (const Tree& child : node.children) print(child);
    }

    void print(const Storage& node) {
        for (const Storage::Entry& entry : node.stages) {
            line(fmt::format("store {}", graph_[entry.stage].name()));
        }
        print(node.body);
    }

    void print(const Compute& node) {
        std::vector<Symbol> names;
        names.reserve(node.stages.size());
        for (const Compute::Entry& entry : node.stages) names.push_back(graph_[entry.stage].name());
        line(fmt::format("compute {}:", fmt::join(names, ", ")));
        indented(node.body);
    }

    void print(const Branch& node) {
        line(fmt::format("if {}:", core::to_string(node.condition)));
        indented(node.then);
        line("else:");
        indented(node.otherwise);
    }

    void print(const Repeat& node) {
        const Feedback& feedback = *graph_[node.step].stage->feedback;
        line(fmt::format("repeat {} times, from {} to {}:", core::to_string(feedback.count),
                         feedback.state, graph_[node.step].name()));
        indented(node.body);
    }

    void print(const Stop& node) { line(fmt::format("fail {:?}", node.message)); }

    void print(const Walk& node) {
        const Walk* const outer = std::exchange(walk_, &node);
        const Focus all{{node.members.front().stage}, node.body};
        if (node.is_skewed) {
            line("skew:");
            indented(make_tree(all));
        } else {
            print(all);
        }
        walk_ = outer;
    }

    void print(const Focus& node) {
        const int outer = std::exchange(leader_, node.stages.front());
        print(node.body);
        leader_ = outer;
    }

    void print(const Band& node) {
        const Tiling& tiling = member(leader_).tiling;
        for (const Loop& loop : node.loops) {
            const std::string name = tiling.axes[loop.axis].name.str();
            const std::string position = tiling.position(loop.axis);
            line(fmt::format(
                "{} {}{}{}:", loop.kind == LoopKind::serial ? "for" : core::to_string(loop.kind),
                name, position == name ? "" : " = " + position, loop.padding ? ", padded" : ""));
            ++depth_;
        }
        print(node.body);
        depth_ -= node.loops.size();
    }

    void print(const Statement& node) {
        const Walk::Member& own = member(leader_);
        std::string words = graph_[leader_].label(own.definition) + " = ...";
        if (node.streams) words += ", streamed";
        if (node.is_atomic) words += ", atomically";
        for (const Statement::Lookahead& ahead : node.prefetches) {
            words += fmt::format(", prefetching {} at {} + {}", graph_[ahead.array].name(),
                                 own.tiling.axes[ahead.axis].name, ahead.distance);
        }
        line(words);
    }

    void print(const Fetch& node) {
        line(fmt::format("prefetch {} for {} + {}", graph_[node.array].name(),
                         member(node.stage).tiling.axes[node.axis].name,
                         core::to_string(node.offset)));
    }

    void print(const Packed& node) {
        for (const Packed::Entry& entry : node.arrays) {
            std::string words = fmt::format("pack {}", graph_[entry.array].name());
            if (entry.is_at_root) {
                words += ", hoisted to the root";
            } else if (entry.hoisted > 0) {
                words += fmt::format(", hoisted out of {} loop{}", entry.hoisted,
                                     entry.hoisted == 1 ? "" : "s");
            }
            line(words);
        }
        print(node.body);
    }

    const StageGraph& graph_;
    std::string text_;
    size_t depth_ = 0;
    const Walk* walk_ = nullptr;
    int leader_ = 0;
};

}  // namespace

std::string to_string(const Tree& tree, const StageGraph& graph) {
    return Printer(graph).text(tree);
}

}  // namespace tilewright::core
