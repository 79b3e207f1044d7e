#include "fuzz/coverage.h"

#include <functional>

#include "ir/walk.h"
#include "text/spelling.h"

namespace tilewright::core::fuzz {
namespace {

using Test = std::function<bool(const Source&)>;

struct Feature {
    std::string_view name;
    Test occurs;
};

Test any_stage(const std::function<bool(const Stage&)>& test) {
    return [=](const Source& source) { return std::ranges::any_of(source.program.stages, test); };
}

Test any_update(const std::function<bool(const Stage&, const Update&)>& test) {
    return any_stage([=](const Stage& stage) {
        return std::ranges::any_of(stage.updates,
                                   [&](const Update& update) { return test(stage, update); });
    });
}

bool contains(const Expr& root, const std::function<bool(const Expr&)>& test) {
    bool found = false;
    for_each_node(root, [&](const Expr& e) { found |= test(e); });
    return found;
}

Test any_node(const std::function<bool(const Expr&)>& test) {
    return any_stage([=](const Stage& stage) {
        bool found = contains(stage.value, test);
        for (const Update& update : stage.updates) {
            for (const Expr& part : update.expressions()) found |= contains(part, test);
        }
        return found;
    });
}

Test any_op(Op op) {
    return any_node([=](const Expr& e) { return e->op == op; });
}

Test any_axis(const std::function<bool(const ReductionAxis&)>& test) {
    return any_update([=](const Stage&, const Update& update) {
        return std::ranges::any_of(update.domain, test);
    });
}

/// The generator's own stages have no `_` in their names.
bool is_inline(Symbol stage, std::string_view kind = "") {
    return stage.str().find(fmt::format("_{}", kind)) != std::string::npos;
}

Test any_inline(std::string_view kind) {
    return any_stage([=](const Stage& stage) { return is_inline(stage.name, kind); });
}

bool writes_by_data(const Update& update) {
    return std::ranges::any_of(update.coordinates, [](const Expr& e) { return e->reads_memory; });
}

bool is_swap(const Stage& stage, const Update& update) {
    return update.value->op == Op::Tuple && !is_inline(stage.name) &&
           contains(update.value[0],
                    [&](const Expr& e) { return e->name == stage.name && e->bits == 1; });
}

bool has_output_that_is_read(const Source& source) {
    const std::vector<const Stage*> outputs = source.program.outputs();
    return std::ranges::any_of(outputs, [&](const Stage* read) {
        return std::ranges::any_of(
            outputs, [&](const Stage* reader) { return uses(reader->value, read->name); });
    });
}

std::vector<Feature> language_features() {
    return {
        {"several updates", any_stage([](const Stage& s) { return s.updates.size() > 1; })},
        {"update of an output",
         any_stage([](const Stage& s) { return s.is_output && !s.updates.empty(); })},
        {"where", any_update([](const Stage&, const Update& u) { return !u.conditions.empty(); })},
        {"empty domain", any_axis([](const ReductionAxis& a) { return a.extent->range.hi < 1; })},
        {"run-time domain", any_axis([](const ReductionAxis& a) { return a.extent->names != 0; })},
        {"scan", any_update([](const Stage& s, const Update& u) {
             return contains(u.value, [&](const Expr& e) {
                 return e->name == s.name && e->args != u.coordinates;
             });
         })},
        {"histogram", any_update([](const Stage& s, const Update& u) {
             return writes_by_data(u) && uses(u.value, s.name);
         })},
        {"scatter", any_update([](const Stage& s, const Update& u) {
             return !u.domain.empty() && !uses(u.value, s.name);
         })},
        {"gather", any_node([](const Expr& e) {
             return e->op == Op::Call &&
                    std::ranges::any_of(e->args, [](const Expr& at) { return at->reads_memory; });
         })},
        {"sum", any_inline("sum")},
        {"product", any_inline("product")},
        {"minimum", any_inline("minimum")},
        {"maximum", any_inline("maximum")},
        {"argmin or argmax", any_inline("arg")},
        {"nested reduction", any_update([](const Stage& s, const Update& u) {
             return is_inline(s.name) && contains(u.value, [&](const Expr& e) {
                        return e->op == Op::Call && e->name != s.name && is_inline(e->name);
                    });
         })},
        {"tuple",
         any_stage([](const Stage& s) { return s.value->op == Op::Tuple && !is_inline(s.name); })},
        {"swap", any_update(is_swap)},
        {"several outputs", [](const Source& s) { return s.program.outputs().size() > 1; }},
        {"output that is read", has_output_that_is_read},
        {"undef", any_op(Op::Undef)},
        {"bound", any_stage([](const Stage& s) { return !s.bounds.empty(); })},
        {"constraint",
         [](const Source& s) {
             const auto has_any = [](const Array& array) { return !array.constraints.empty(); };
             return std::ranges::any_of(s.program.inputs, has_any) ||
                    std::ranges::any_of(s.program.stages, has_any);
         }},
        {"requirement", [](const Source& s) { return !s.program.requirements.empty(); }},
        {"require", any_op(Op::Require)},
        {"print", any_op(Op::Print)},
        {"f16", any_node([](const Expr& e) { return e->type == Float(16); })},
        {"bf16", any_node([](const Expr& e) { return e->type == BFloat(16); })},
        {"bit count", any_node([](const Expr& e) {
             return e->op >= Op::PopCount && e->op <= Op::TrailingZeros;
         })},
        {"random", any_node([](const Expr& e) {
             return e->op == Op::Math && is_random_word(e->name.str());
         })},
        {"strict_float", any_node([](const Expr& e) {
             return e->op == Op::Math && e->name.str() == "strict_float";
         })},
    };
}

template <typename Kind>
Test any_directive(const std::function<bool(const Kind&)>& test = {}, int first_definition = 0) {
    return [=](const Source& source) {
        return std::ranges::any_of(source.directives, [&](const Directive& directive) {
            const Kind* action = std::get_if<Kind>(&directive.action);
            return action && directive.definition >= first_definition && (!test || test(*action));
        });
    };
}

Test any_mark(LoopKind kind, int first_definition) {
    return any_directive<Mark>([=](const Mark& mark) { return mark.kind == kind; },
                               first_definition);
}

std::vector<Feature> schedule_features() {
    std::vector<Feature> features = {
        {"autoschedule", [](const Source& s) { return s.directives.empty(); }},
        {"split", any_directive<Split>()},
        {"split of an update", any_directive<Split>({}, 1)},
        {"fuse", any_directive<Fuse>()},
        {"fuse of an update", any_directive<Fuse>({}, 1)},
        {"reorder", any_directive<Reorder>()},
        {"reorder of an update", any_directive<Reorder>({}, 1)},
        {"rename", any_directive<Rename>()},
        {"vectorize", any_mark(LoopKind::vector, 0)},
        {"vectorize of an update", any_mark(LoopKind::vector, 1)},
        {"parallel", any_mark(LoopKind::parallel, 0)},
        {"parallel of an update", any_mark(LoopKind::parallel, 1)},
        {"unroll", any_mark(LoopKind::unrolled, 0)},
        {"unroll of an update", any_mark(LoopKind::unrolled, 1)},
        {"partition", any_directive<PartitionLoop>()},
        {"atomic", any_directive<Atomic>()},
        {"allow_race_conditions", any_directive<AllowRaces>()},
        {"skew", any_directive<Skew>()},
        {"specialize", any_directive<Specialize>()},
        {"specialize_fail", any_directive<SpecializeFail>()},
        {"compute_at",
         any_directive<ComputeAt>([](const ComputeAt& at) { return !at.level.is_root(); })},
        {"compute_inline", any_directive<ComputeInline>()},
        {"compute_with", any_directive<ComputeWith>()},
        {"store_at", any_directive<StoreAt>()},
        {"hoist_storage", any_directive<HoistStorage>()},
        {"store_in", any_directive<StoreIn>()},
        {"reorder_storage", any_directive<ReorderStorage>()},
        {"in", any_directive<Wrap>([](const Wrap& wrap) { return !wrap.is_clone; })},
        {"clone_in", any_directive<Wrap>([](const Wrap& wrap) { return wrap.is_clone; })},
        {"rfactor", any_directive<RFactor>()},
        {"stream_stores", any_directive<StreamStores>()},
        {"prefetch ahead", any_directive<PrefetchAhead>()},
        {"prefetch of a region", any_directive<PrefetchRegion>()},
        {"pad", any_directive<Pad>()},
        {"pad of an update", any_directive<Pad>({}, 1)},
        {"pad with a value", any_directive<Pad>([](const Pad& pad) { return bool(pad.value); })},
        {"pack", any_directive<Pack>()},
        {"pack in an update", any_directive<Pack>({}, 1)},
        {"pack in another order",
         any_directive<Pack>([](const Pack& pack) { return !pack.order.empty(); })},
        {"hoist", any_directive<Hoist>([](const Hoist& to) { return !to.level.is_root(); })},
        {"hoist_root", any_directive<Hoist>([](const Hoist& to) { return to.level.is_root(); })},
    };
    for (const Keyword<SizeAxis::Kind>& word : size_words) {
        features.push_back({word.text, any_directive<SizeAxis>([=](const SizeAxis& size) {
                                return size.kind == word.meaning;
                            })});
    }
    for (const Keyword<TailStrategy>& word : tail_words) {
        features.push_back({word.text, any_directive<Split>([=](const Split& split) {
                                return split.tail == word.meaning;
                            })});
    }
    return features;
}

std::vector<std::string_view> names_of(const std::function<bool(const Feature&)>& counts) {
    std::vector<std::string_view> names;
    for (const std::vector<Feature>& group : {language_features(), schedule_features()}) {
        for (const Feature& feature : group) {
            if (counts(feature)) names.push_back(feature.name);
        }
    }
    return names;
}

}  // namespace

std::vector<std::string_view> all_features() {
    return names_of([](const Feature&) { return true; });
}

std::vector<std::string_view> features_of(const Trial& trial) {
    return names_of([&](const Feature& feature) { return feature.occurs(trial.source); });
}

}  // namespace tilewright::core::fuzz
