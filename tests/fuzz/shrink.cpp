#include "fuzz/shrink.h"

#include <algorithm>

#include "ir/walk.h"
#include "program/rewrite.h"

namespace tilewright::core::fuzz {
namespace {

constexpr int most_checks = 400;

using Edit = std::function<void(Case&)>;

void add_call_edits(const Case& c, std::vector<Edit>& edits) {
    if (c.calls.size() > 1) {
        for (const Call& call : c.calls) edits.emplace_back([=](Case& to) { to.calls = {call}; });
        return;
    }
    const Shape& shape = c.calls[0].output;
    for (size_t d = 0; d < shape.size(); ++d) {
        const auto [min, extent] = shape[d];
        for (const Estimate side :
             {Estimate{0, extent}, Estimate{min, 1}, Estimate{min, (extent + 1) / 2}}) {
            if (side == shape[d] || side.extent > extent) continue;
            edits.emplace_back([=](Case& to) { to.calls[0].output[d] = side; });
        }
    }
}

void add_stage_edits(const Case& c, size_t stage, std::vector<Edit>& edits) {
    std::vector<Edit> own;
    for_each_node(c.source.program.stages[stage].value, [&](const Expr& node) {
        if (node->args.empty()) return;
        std::vector<Expr> smaller = node->args;
        smaller.push_back(int_constant(node->type, 1));
        for (const Expr& other : smaller) {
            if (other->type != node->type) continue;
            own.emplace_back([=](Case& to) {
                Expr& value = to.source.program.stages[stage].value;
                value = Rewriter([&](const Expr& e, std::vector<Expr> args) {
                    return e == node ? other : with_args(e, std::move(args));
                })(value);
            });
        }
    });
    edits.insert(edits.end(), own.rbegin(), own.rend());
}

/// The edits that gain most come first.
std::vector<Edit> edits_of(const Case& c) {
    std::vector<Edit> edits;
    add_call_edits(c, edits);
    if (c.layout_seed != 0) edits.emplace_back([](Case& to) { to.layout_seed = 0; });
    if (c.cache_bytes) edits.emplace_back([](Case& to) { to.cache_bytes.reset(); });
    // Without any directive the schedule would be automatic.
    for (size_t i = c.source.directives.size(); i-- > 1;) {
        edits.emplace_back(
            [=](Case& to) { to.source.directives.erase(to.source.directives.begin() + i); });
    }
    for (size_t i = c.source.program.stages.size(); i-- > 0;) add_stage_edits(c, i, edits);
    return edits;
}

void drop_unused_stages(Source& source) {
    const std::vector<Stage> used = rewrite_algorithm(source.program, {}).stages;
    const auto is_unused = [&](Symbol name) {
        return std::ranges::count(used, name, &Stage::name) == 0;
    };
    std::erase_if(source.program.stages, [&](const Stage& s) { return is_unused(s.name); });
    std::erase_if(source.directives, [&](const Directive& d) { return is_unused(d.stage); });
}

}  // namespace

Case shrink(Case c, Verdict verdict) {
    drop_unused_stages(c.source);
    std::vector<Edit> edits = edits_of(c);
    // After a success the search goes on from the same place, and ends after a round without one.
    size_t next = 0;
    size_t in_vain = 0;
    for (int checks = 0; checks < most_checks && in_vain < edits.size(); ++checks) {
        Case smaller = c;
        edits[next %= edits.size()](smaller);
        drop_unused_stages(smaller.source);
        if (check(smaller).verdict != verdict) {
            ++next;
            ++in_vain;
            continue;
        }
        c = std::move(smaller);
        edits = edits_of(c);
        in_vain = 0;
    }
    return c;
}

}  // namespace tilewright::core::fuzz
