#include "fuzz/draft.h"

#include "driver/lowering.h"
#include "program/rewrite.h"
#include "schedule/build_tree.h"
#include "support/error.h"

namespace tilewright::core::fuzz {

namespace {

/// Lowers only as far as the passes that refuse a schedule.
void check_lowering(const Program& program, const Directives& directives) {
    struct Passed {};
    const Target target("x86-64-linux");
    LoweringOptions options = lowering_options(program, target, host_machine(target, 1));
    options.verify = false;
    options.trace = [](std::string_view pass, const Stmt&) {
        if (pass == "build-loops") throw Passed();
    };
    try {
        lower_scheduled(program, directives, {}, options);
    } catch (const Passed&) {
        return;
    }
}

}  // namespace

void Loops::apply(const Action& action) {
    const auto replace = [&](Symbol old, std::initializer_list<Symbol> with) {
        if (reductions.erase(old) != 0) reductions.insert(with);
        extents.erase(old);
        const auto at = std::ranges::find(names, old);
        if (at != names.end()) names.insert(names.erase(at), with);
    };
    if (const auto* split = std::get_if<Split>(&action)) {
        replace(split->loop, {split->inner, split->outer});
        if (const auto size = as_int(split->factor)) extents[split->inner] = *size;
    } else if (const auto* fuse = std::get_if<Fuse>(&action)) {
        if (reductions.contains(fuse->outer)) reductions.insert(fuse->fused);
        replace(fuse->outer, {});
        replace(fuse->inner, {fuse->fused});
    } else if (const auto* rename = std::get_if<Rename>(&action)) {
        replace(rename->loop, {rename->name});
    } else if (const auto* order = std::get_if<Reorder>(&action)) {
        auto next = order->loops.begin();
        for (Symbol& name : names) {
            if (std::ranges::count(order->loops, name) != 0) name = *next++;
        }
    } else if (const auto* mark = std::get_if<Mark>(&action)) {
        has_vector |= mark->kind == LoopKind::vector;
        if (mark->factor) extents.erase(mark->loop);
    }
}

Draft::Draft(const Program& program, bool is_strict, Random& random)
    : rewritten_(rewrite_algorithm(program, {.strict = is_strict})),
      random_(random),
      scheduled_{rewritten_, {}} {}

Directives Draft::current() const {
    Directives all = scheduled_.directives;
    all.insert(all.end(), directives_.begin() + expanded_, directives_.end());
    return all;
}

Loops Draft::loops(const Stage& stage, int definition) const {
    Loops loops;
    const Update* update = definition == 0 ? nullptr : &stage.updates[definition - 1];
    if (update) {
        for (const ReductionAxis& axis : update->domain) loops.names.push_back(axis.name);
        loops.reductions.insert(loops.names.begin(), loops.names.end());
    }
    for (int d = 0; d < stage.rank(); ++d) {
        if (!update || stage.is_pure(*update, d)) loops.names.push_back(stage.axes[d]);
    }
    for (const Directive& directive : current()) {
        if (directive.stage == stage.name && directive.definition == definition &&
            directive.branch.empty()) {
            loops.apply(directive.action);
        }
    }
    return loops;
}

bool Draft::keep_if(const std::function<void()>& check, size_t before) {
    if (directives_.size() == before) return false;
    try {
        check();
    } catch (const CompileError&) {
        if (random_.between(0, 999) == 0) return true;
        directives_.resize(before);
        return false;
    } catch (const InternalError&) {
        // Checking the case meets it again, and shrinks it.
        return true;
    }
    return true;
}

bool Draft::attempt(const std::function<void()>& write) {
    const size_t before = directives_.size();
    write();
    return keep_if(
        [&] {
            if (!graph_) graph_.emplace(scheduled_.program);
            build_tree(*graph_, current());
        },
        before);
}

bool Draft::attempt_staging(const Directive& directive) {
    add(directive);
    const bool is_taken =
        keep_if([&] { check_lowering(rewritten_, directives_); }, directives_.size() - 1);
    const Action& action = directive.action;
    Acceptance& count = acceptances_[std::holds_alternative<Pad>(action)    ? "pad"
                                     : std::holds_alternative<Pack>(action) ? "pack"
                                                                            : "hoist"];
    ++count.tried;
    count.taken += static_cast<int>(is_taken);
    return is_taken;
}

bool Draft::attempt_stages(const std::function<void()>& write) {
    const size_t before = directives_.size();
    write();
    return keep_if(
        [&] {
            ScheduledProgram next = add_stages(rewritten_, directives_);
            build_tree(StageGraph(next.program), next.directives);
            scheduled_ = std::move(next);
            expanded_ = directives_.size();
        },
        before);
}

}  // namespace tilewright::core::fuzz
