// The nodes of the schedule tree that run a definition: its loops, packed copies and prefetches.

#include <deque>
#include <ranges>

#include "ir/guards.h"
#include "ir/simplify.h"
#include "lower/assumptions.h"
#include "lower/lookahead.h"
#include "lower/loop_builder.h"
#include "lower/packing.h"
#include "lower/padding.h"
#include "lower/skewing.h"

namespace tilewright::core {

Host& LoopBuilder::host(int stage) const {
    return **std::ranges::find(hosts_, stage, &Host::stage);
}

Stmt LoopBuilder::build(const Walk& walk) {
    std::deque<Host> members;
    std::vector<Host*> hosts;
    std::map<int, std::vector<Expr>> unless_empty;
    Rewriter known = given(facts_);
    for (const auto& [stage, index, tiling] : walk.members) {
        const Definition& definition = graph_[stage].definition(index);
        Box box = produced_[stage].coverage.domains[index];
        for (size_t i = 0; i < box.size(); ++i) {
            box[i] = {known(box[i].lo), known(box[i].hi)};
            if (i < definition.reduction.size() || graph_[stage].may_be_empty || within_guarded_) {
                unless_empty[stage].push_back(box[i].lo - box[i].hi);
            }
        }
        hosts.push_back(&members.emplace_back(
            Host{stage, index,
                 Domain(tiling, box, walk.members.size() > 1 && !unless_empty[stage].empty())}));
        align_tiles(*produced_[stage].sizes, definition, members.back().domain);
    }
    const Scoped emptiness(unless_empty_, std::move(unless_empty));
    if (walk.is_skewed && !lane_) {
        const Host& own = members.front();
        return skew_loops(
            with_hosts(std::move(hosts), walk.body), graph_[own.stage].label(own.definition),
            std::ranges::count(around_, LoopKind::parallel, &Enclosing::kind) == 0, lowering_);
    }
    if (hosts.size() > 1 || is_scalar_) return with_hosts(std::move(hosts), walk.body);
    return with_whole_tiles(members.front(), walk.body);
}

Stmt LoopBuilder::with_whole_tiles(Host& host, const Tree& body) {
    Host whole = host;
    Expr all = truth(true);
    const Definition& definition = graph_[host.stage].definition(host.definition);
    for (const int axis : register_tiles(body, host.domain.tiling(), definition)) {
        const Expr holds = host.domain.has_whole_tiles(axis);
        // Both versions share any line buffers further out, so only one may ever run.
        const auto moves = [&](const Enclosing& loop) { return uses(holds, loop.var->name); };
        if (!holds || is_const(holds) || std::ranges::any_of(around_, moves)) continue;
        whole.domain.assume_whole_tiles(axis);
        all = all_of({all, holds});
    }
    const auto version = [&](Host& own, const Expr& condition) {
        const Scoped known = knowing({condition});
        return with_hosts({&own}, body);
    };
    Stmt fast = version(whole, all);
    if (all == truth(true)) return fast;
    const Scoped scalar(is_scalar_, true);
    return branch(all, fast, Block{{version(host, core::build(Op::Not, Bool(), {all}))}});
}

Stmt LoopBuilder::build(const Focus& focus) {
    std::vector<Host*> hosts;
    hosts.reserve(focus.stages.size());
    for (const int stage : focus.stages) hosts.push_back(&host(stage));
    return with_hosts(std::move(hosts), focus.body);
}

Stmt LoopBuilder::with_hosts(std::vector<Host*> hosts, const Tree& body) {
    const Scoped current(hosts_, std::move(hosts));
    const Scoped start(walk_starts_at_, around_.size());
    if (hosts_.size() > 1) return build(body);
    std::vector<Expr> guards = unless_empty_[hosts_.front()->stage];
    const std::vector<Expr> shared = hosts_.front()->domain.guards_of_shared_loops();
    guards.insert(guards.end(), shared.begin(), shared.end());
    std::vector<Expr> conditions(guards.size());
    std::ranges::transform(guards, conditions.begin(),
                           [](const Expr& guard) { return at_most(guard, 0); });
    const Scoped known = knowing(conditions);
    return guarded(guards, build(body));
}

Stmt LoopBuilder::build(const Packed& packed) {
    Host& host = *hosts_.front();
    const Scoped staged(host.staged, host.staged);
    // Building the body moves `around_`.
    const std::vector<Enclosing> around = around_;
    const Regions regions = needs_.of(hosts_, packed.arrays.back().array);
    std::deque<Packer> packers;
    const auto first_crossed = [&](const Packed::Entry& entry) {
        return entry.is_at_root ? 0 : outermost_of(around, entry.hoisted);
    };
    for (const Packed::Entry& entry : packed.arrays) {
        const size_t first = first_crossed(entry);
        const bool moves = entry.is_at_root || entry.hoisted > 0;
        packers.emplace_back(
            PackSite{entry, around, first, moves ? conditions_ : std::vector<Expr>(), storage_,
                     innermost_},
            host, regions.at(entry.array), staging_, lowering_);
    }
    const Stmt body = build(packed.body);
    Block block;
    for (size_t i = 0; i < packers.size(); ++i) {
        const Packed::Entry& entry = packed.arrays[i];
        std::vector<Stmt>& place = entry.is_at_root    ? *at_root_
                                   : entry.hoisted > 0 ? around_[first_crossed(entry)].before
                                                       : block.stmts;
        std::ranges::copy(packers[i].copies(), std::back_inserter(place));
    }
    block.stmts.push_back(body);
    return block.stmts.size() == 1 ? body : block;
}

Stmt LoopBuilder::build(const Band& band) {
    if (!band.partners.empty()) return shared_loop(band);
    const Host& host = *hosts_.front();
    Band planned = band;
    for (Loop& loop : planned.loops) {
        if (is_scalar_ && loop.kind >= LoopKind::vector) loop.kind = LoopKind::serial;
        if (is_scalar_) loop.padding.reset();
    }
    return loops(
        plan_band(planned, host.domain.tiling(), graph_[host.stage].definition(host.definition)),
        band.body);
}

For LoopBuilder::open_loop(const Loop& loop, const Interval& bounds) {
    const Symbol stage = graph_[hosts_.front()->stage].name();
    const Symbol axis = hosts_.front()->domain.tiling().axes[loop.axis].name;
    const Range range{bounds.lo->range.lo, std::max(bounds.lo->range.lo, bounds.hi->range.hi)};
    For result{lowering_.fresh_index(fmt::format("{}.{}", stage, axis), range),
               bounds.lo,
               bounds.hi,
               {},
               loop.kind};
    result.partition = loop.partition;
    around_.push_back({result.var, bounds, loop.kind, stage, axis});
    return result;
}

Interval LoopBuilder::within_windows(const Interval& bounds) const {
    Interval shown = bounds;
    for (const Enclosing& window : std::views::reverse(around_)) {
        if (window.kind) continue;
        Rewriter show = substitution({{window.var, max(window.var, window.bounds.lo)}});
        shown = {show(shown.lo), show(shown.hi)};
    }
    return shown;
}

Stmt LoopBuilder::close_loop(const For& loop, bool keeps_bounds) {
    Block block{std::move(around_.back().before)};
    around_.pop_back();
    block.stmts.push_back(with_guards_absorbed(loop, lane_, keeps_bounds));
    return block.stmts.size() == 1 ? block.stmts.front() : block;
}

Stmt LoopBuilder::loops(std::span<const PlannedLoop> plan, const Tree& body) {
    if (plan.empty()) return build(body);
    const Loop& loop = plan.front().loop;
    Host& host = *hosts_.front();
    const std::string owner = graph_[host.stage].label(host.definition);
    const Interval real = host.domain.bounds(loop.axis);
    const std::optional<int> padded =
        loop.padding ? padded_extent(loop, within_windows(real), host.domain.tiling(), owner)
                     : std::nullopt;
    const Interval bounds =
        padded ? Interval{index_constant(0), index_constant(*padded - 1)} : real;
    For result = open_loop(loop, bounds);
    const Expr position = padded ? real.lo + result.var : result.var;
    if (padded) host.padded.push_back({loop, result.var, *padded, position - real.hi});
    // Masks take the borders of a padded vector.
    if (padded && loop.partition == Partition::Auto && lowering_.options.machine.vector_bytes > 16)
        result.partition = Partition::Never;
    if (loop.kind == LoopKind::vector || loop.kind == LoopKind::unrolled) {
        result.width = plan.front().width ? *plan.front().width
                                          : constant_width(loop, within_windows(bounds),
                                                           host.domain.tiling(), owner);
    }
    result.iterations = host.definition == 0 ? Iterations::repeatable
                        : loop.coincident    ? Iterations::independent
                                             : Iterations::ordered;
    {
        const Scoped copies(copies_, copies_.within(loop, result.width, owner));
        const Scoped lane(lane_, loop.kind == LoopKind::vector ? result.var : lane_);
        host.domain.bind(loop.axis, position);
        result.body = loops(plan.subspan(1), body);
        host.domain.bind(loop.axis, {});
    }
    if (padded) host.padded.pop_back();
    return close_loop(result, padded.has_value());
}

Stmt LoopBuilder::shared_loop(const Band& band) {
    const Loop& loop = band.loops.front();
    const int leader = hosts_.front()->stage;
    std::vector<Band::Partner> members{{leader, loop.axis, leader, LoopAlignStrategy::NoAlign}};
    members.insert(members.end(), band.partners.begin(), band.partners.end());
    std::map<int, Interval> spans{{leader, hosts_.front()->domain.bounds(loop.axis)}};
    std::map<int, Expr> shifts;
    Interval all = spans[leader];
    for (const auto& [stage, axis, with, alignment] : members) {
        const Interval own = host(stage).domain.bounds(axis);
        const Expr& shift = shifts[stage] =
            alignment == LoopAlignStrategy::AlignStart ? spans[with].lo - own.lo
            : alignment == LoopAlignStrategy::AlignEnd ? spans[with].hi - own.hi
                                                       : index_constant(0);
        all = hull(all, spans[stage] = {own.lo + shift, own.hi + shift});
    }
    For result = open_loop(loop, all);
    for (const Band::Partner& member : members) {
        const bool overshoots = spans[member.stage] != all;
        host(member.stage).domain.bind(member.axis, result.var - shifts[member.stage], overshoots);
    }
    result.body = build(band.body);
    for (const Band::Partner& member : members) host(member.stage).domain.bind(member.axis, {});
    return close_loop(result);
}

Stmt LoopBuilder::build(const Statement& statement) {
    return build_statement(statement, *hosts_.front(), storage_, lane_, staging_, lowering_);
}

Stmt LoopBuilder::build(const Fetch& fetch) {
    Domain& domain = host(fetch.stage).domain;
    const Regions regions = needs_.of(hosts_, fetch.array);
    if (storage_[fetch.array].empty() || !regions.contains(fetch.array)) return {};
    ExprMap later;
    for (const Enclosing& loop : around_) {
        if (uses(domain.variable(fetch.axis), loop.var->name) && loop.kind)
            later = {{loop.var, loop.var + fetch.offset}};
    }
    Rewriter ahead = substitution(std::move(later));
    Box box = regions.at(fetch.array);
    for (Interval& side : box) side = {ahead(side.lo), ahead(side.hi)};
    return prefetch_box(storage_[fetch.array], graph_[fetch.array].array->type, box,
                        lowering_.names);
}

}  // namespace tilewright::core
