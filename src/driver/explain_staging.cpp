#include "driver/explain_staging.h"

#include "driver/call_sizes.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// The storage that a call of some sizes fills. Code for other sizes has copies of its own.
class FilledStorage {
public:
    FilledStorage(const LoopProgram& loops, const Sizes& sizes)
        : values_(sizes.values), evaluate_(evaluator(values_)) {
        visit(loops.body);
        for (const KeptArrays& kept : loops.kept) {
            for (const auto& [name, offset] : kept.offsets) kept_.insert(name);
        }
    }

    bool is_filled(Symbol name) const { return filled_.contains(name); }
    bool is_kept(Symbol name) const { return kept_.contains(name); }
    /// Nothing where it depends on data.
    std::optional<int64_t> value_of(const Expr& index) { return as_int(evaluate_(index)); }

    /// The kept storage of each stage, in bytes.
    std::map<int, Expr> kept_stages(const StageGraph& graph) const {
        std::map<int, Expr> stages;
        for (const auto& [name, bytes] : allocated_) {
            const std::optional<int> stage = stage_stored_as(graph, name);
            if (!stage || !is_kept(name)) continue;
            Expr& total = stages.try_emplace(*stage, index_constant(0)).first->second;
            total = total + bytes;
        }
        return stages;
    }

private:
    void visit(const Stmt& stmt) {
        if (const auto* let = stmt.as<Let>()) values_[let->var] = evaluate_(let->value);
        if (const auto* store = stmt.as<Store>()) filled_.insert(store->target->name);
        if (const auto* allocate = stmt.as<Allocate>())
            allocated_[allocate->name] = allocate->count * allocate->type.bytes();
        if (const auto* test = stmt.as<If>(); test && is_const(evaluate_(test->condition)))
            return visit(evaluate_(test->condition) == truth(true) ? test->then : test->otherwise);
        if (stmt) for_each_child(stmt, [this](const Stmt& child) { visit(child); });
    }

    ExprMap values_;
    Rewriter evaluate_;
    std::set<Symbol> filled_;
    std::set<Symbol> kept_;
    std::map<Symbol, Expr> allocated_;
};

bool has_definition(const StageGraph& graph, const ExplainedGroup& group, std::string_view label) {
    return std::ranges::any_of(group.stages, [&](Symbol name) {
        const GraphNode& node = graph[graph.id(name)];
        for (int i = 0; i < node.definitions(); ++i) {
            if (node.label(i) == label) return true;
        }
        return false;
    });
}

}  // namespace

void add_staging(const CompilationSteps& steps, std::vector<ExplainedGroup>& groups) {
    FilledStorage storage(steps.loops, steps.sizes);
    const std::map<int, Expr> kept = storage.kept_stages(steps.graph);
    for (ExplainedGroup& group : groups) {
        for (const Symbol name : group.stages) {
            const auto found = kept.find(steps.graph.id(name));
            if (found != kept.end()) group.kept.push_back({name, storage.value_of(found->second)});
        }
        for (const StagingNote& note : steps.loops.staging_notes) {
            if (!has_definition(steps.graph, group, note.definition)) continue;
            if (!note.copy.empty() && !storage.is_filled(note.copy)) continue;
            group.staging.push_back({note.definition, note.array, note.text,
                                     note.bytes ? storage.value_of(note.bytes) : std::nullopt,
                                     storage.is_kept(note.copy), note.is_skew});
        }
    }
}

}  // namespace tilewright::core
