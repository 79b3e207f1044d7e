#include "frontend/api/record.h"

#include <algorithm>
#include <cstdio>
#include <set>

#include "driver/planning.h"
#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "program/stage_reads.h"
#include "support/error.h"

namespace tilewright {
namespace detail {
namespace {

/// A stage with the types and axes of `origin`, whose root owns it.
FuncState& add_stage(ArrayState& origin, const std::string& suffix, const SourceLocation& where) {
    const std::string name = origin.name + suffix;
    auto& added = *origin.root().added.emplace_back(
        std::make_unique<FuncState>(origin.is_named ? name : "", name, where));
    added.origin = &origin;
    added.types = origin.types;
    added.rank = origin.rank;
    added.axes = origin.axes;
    return added;
}

/// The stage that an earlier, equal request added. Refuses one that overlaps this in part.
FuncState* find_wrapper(const ArrayState& array, const std::vector<Func>& readers, bool is_clone,
                        const SourceLocation& where) {
    for (const RecordedDirective& earlier : array.directives) {
        const auto* wrap = std::get_if<core::Wrap>(&earlier.action);
        if (!wrap) continue;
        const auto is_served = [&](const Func& reader) {
            return std::ranges::any_of(earlier.arrays, [&](const ArrayRef& served) {
                return served.array.lock() == Access::state(reader);
            });
        };
        if (wrap->is_clone == is_clone && earlier.arrays.size() == readers.size() &&
            std::ranges::all_of(readers, is_served)) {
            return earlier.added;
        }
        const auto shared = std::ranges::find_if(readers, is_served);
        if (shared == readers.end()) continue;
        core::fail(where,
                   "`{}` already reads `{}` through `{}`, which was added at {}\n"
                   "  schedule that stage, or ask for it with the same readers",
                   shared->name(), array.label(), earlier.added->label(),
                   earlier.where.to_string());
    }
    return nullptr;
}

/// The stage that the same `rfactor` added, unless the loops have been renamed since.
FuncState* find_partial(const FuncState& func, int definition, const core::RFactor& wanted) {
    FuncState* found = nullptr;
    for (const RecordedDirective& earlier : func.directives) {
        if (earlier.definition != definition) continue;
        const core::Action& action = earlier.action;
        if (const auto* factor = std::get_if<core::RFactor>(&action)) {
            found = factor->kept == wanted.kept ? earlier.added : nullptr;
        } else if (std::holds_alternative<core::Split>(action) ||
                   std::holds_alternative<core::Fuse>(action) ||
                   std::holds_alternative<core::Rename>(action)) {
            found = nullptr;
        }
    }
    return found;
}

}  // namespace

void record(ArrayState& array, RecordedDirective directive) {
    array.directives.push_back(std::move(directive));
    ++array.root().revision;
}

void record(const Stage& stage, RecordedDirective directive) {
    directive.definition = Access::definition(stage);
    for (const Expr& condition : Access::branch(stage)) {
        directive.branch.push_back(Access::state(condition)->expr);
    }
    record(*Access::state(stage), std::move(directive));
}

void merge_request(std::optional<core::AutoscheduleRequest>& into,
                   const std::optional<core::AutoscheduleRequest>& later) {
    if (later && (!into || !later->machine.empty())) into = later;
}

core::AutoscheduleRequest checked_request(const std::string& machine, const SourceLocation& where) {
    core::AutoscheduleRequest request{machine, where};
    core::requested_machine(request);
    return request;
}

core::Expr adopt_size(const Stage& stage, const Operand& size, const char* role) {
    const SourceLocation where = size.where();
    core::Expr value = as_i32(size, role, where);
    check_uniform(size, fmt::format("{} of `{}`", role, stage.name()), where);
    keep(Access::state(stage)->root(), {&size, 1});
    return value;
}

Func add_wrapper(const std::shared_ptr<ArrayState>& array, const std::vector<Func>& readers,
                 bool is_clone, const SourceLocation& where) {
    const auto* func = dynamic_cast<const FuncState*>(array.get());
    if (func && func->input && !is_clone) return add_wrapper(func->input, readers, false, where);
    require_definition(*array, where);
    if (FuncState* found = find_wrapper(*array, readers, is_clone, where)) {
        return Access::func({array, found});
    }
    std::string suffix = is_clone ? "_clone_in" : "_in";
    if (!readers.empty()) suffix += "_" + Access::state(readers[0])->name;
    FuncState& added = add_stage(*array, suffix, where);
    added.value = is_clone ? func->value
                           : core::read_at_axes(array->root().symbol, array->types, array->axes);
    if (is_clone) added.updates = func->updates;
    RecordedDirective directive = {
        .action = core::Wrap{.name = {}, .is_clone = is_clone}, .where = where, .added = &added};
    for (const Func& reader : readers) directive.arrays.emplace_back(Access::state(reader));
    record(*array, std::move(directive));
    return Access::func({array, &added});
}

Func add_partial(const Stage& update, core::RFactor action, const SourceLocation& where) {
    const std::shared_ptr<FuncState>& func = Access::state(update);
    if (FuncState* found = find_partial(*func, Access::definition(update), action))
        return Access::func({func, found});
    FuncState& added = add_stage(*func, "_intm", where);
    for (const auto& [loop, axis] : action.kept) added.axes.push_back(axis);
    added.rank = static_cast<int>(added.axes.size());
    added.updates.resize(1);
    record(update, {.action = std::move(action), .where = where, .added = &added});
    return Access::func({func, &added});
}

void refuse_device(const char* directive, const SourceLocation& where) {
    core::fail(
        where,
        "`{}` is for a GPU or another device, and Tilewright compiles only for CPUs and Hexagon\n"
        "  use tile, parallel and vectorize, or ask the Target before you call it",
        directive);
}

void warn_once(const std::string& place, const std::string& text) {
    static core::Mutex mutex;
    static std::set<std::string> warned;
    const std::scoped_lock lock(mutex);
    if (warned.insert(text).second) fmt::print(stderr, "{}: warning: {}\n", place, text);
}

void ignore_feature(const char* method, const SourceLocation& where) {
    warn_once(where.to_string(),
              fmt::format("Tilewright ignores `{}`; no result depends on it", method));
}

}  // namespace detail

Stage::Stage(std::shared_ptr<detail::FuncState> state, int definition, std::vector<Expr> branch)
    : state_(std::move(state)), definition_(definition), branch_(std::move(branch)) {}

std::string Stage::name() const {
    if (definition_ == 0) return state_->label();
    return fmt::format("{}.update({})", state_->label(), definition_ - 1);
}

Func Stage::rfactor(const std::vector<std::pair<RVar, Var>>& kept, const SourceLocation& where) {
    if (definition_ == 0) {
        core::fail(where,
                   "rfactor is for an update, not for the first definition of `{0}`\n"
                   "  try {0}.update().rfactor",
                   name());
    }
    core::RFactor action;
    for (const auto& [loop, axis] : kept)
        action.kept.emplace_back(detail::symbol(loop), detail::symbol(axis));
    return detail::add_partial(*this, std::move(action), where);
}

Func Stage::rfactor(const RVar& loop, const Var& axis, const SourceLocation& where) {
    return rfactor({std::pair(loop, axis)}, where);
}

void Stage::unscheduled(const SourceLocation& where) {
    const auto& directives = state_->directives;
    const auto found =
        std::ranges::find(directives, definition_, &detail::RecordedDirective::definition);
    if (definition_ == 0 || found == directives.end()) return;
    core::fail(where, "`{}` is called unscheduled, but is given a directive at {}", name(),
               found->where.to_string());
}

}  // namespace tilewright
