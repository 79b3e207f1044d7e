#include "text/parse_directives.h"

#include <map>

#include "program/iteration.h"
#include "schedule/added_stages.h"
#include "text/operands.h"

namespace tilewright::core {
namespace {

using Actions = std::vector<Action>;

// The elements of a braced list are evaluated in order, which these rely on.

Expr factor(LinkOperands& in) {
    return in.size("a factor");
}

TailStrategy tail(LinkOperands& in) {
    return in.left() == 0 ? TailStrategy::Auto : in.word(tail_words, "a tail strategy");
}

Actions split(LinkOperands& in) {
    return {Split{in.loop(), in.loop(), in.loop(), factor(in), tail(in)}};
}

Actions tile(LinkOperands& in) {
    const bool names_outer_loops = in.left() >= 8;
    const Symbol x = in.loop();
    const Symbol y = in.loop();
    const Symbol xo = names_outer_loops ? in.loop() : x;
    const Symbol yo = names_outer_loops ? in.loop() : y;
    const Symbol xi = in.loop();
    const Symbol yi = in.loop();
    const Expr width = factor(in);
    const Expr height = factor(in);
    const TailStrategy both = tail(in);
    return {Split{x, xo, xi, width, both}, Split{y, yo, yi, height, both},
            Reorder{{xi, yi, xo, yo}}};
}

Actions fuse(LinkOperands& in) {
    return {Fuse{in.loop(), in.loop(), in.loop()}};
}

Actions rename(LinkOperands& in) {
    return {Rename{in.loop(), in.loop()}};
}

template <typename Order>
Actions reorder(LinkOperands& in) {
    return {Order{in.loops()}};
}

template <LoopKind kind>
Actions mark(LinkOperands& in) {
    return {Mark{kind, in.loop(), in.left() != 0 ? factor(in) : Expr(), tail(in)}};
}

Actions partition(LinkOperands& in) {
    return {PartitionLoop{in.left() > 1 ? in.loop() : Symbol(),
                          in.word(partition_words, "a partition policy")}};
}

template <Partition policy>
Actions partition_each(LinkOperands& in) {
    Actions actions;
    for (const Symbol loop : in.loops()) actions.emplace_back(PartitionLoop{loop, policy});
    return actions;
}

template <Partition policy>
Actions partition_all(LinkOperands&) {
    return {PartitionLoop{{}, policy}};
}

Actions atomic(LinkOperands& in) {
    return {Atomic{in.left() != 0 && in.constant(Bool()).bits != 0}};
}

Actions specialize(LinkOperands& in) {
    return {Specialize{in.condition()}};
}

Actions specialize_fail(LinkOperands& in) {
    return {SpecializeFail{in.text("a message")}};
}

template <typename Placement>
Actions at_level(LinkOperands& in) {
    return {Placement{in.level()}};
}

template <typename Plain>
Actions plain(LinkOperands&) {
    return {Plain{}};
}

Actions compute_with(LinkOperands& in) {
    ComputeWith with{in.level()};
    with.level.definition = with.level.definition.value_or(0);
    while (in.left() != 0) {
        const Symbol loop = in.left() == 1 || in.accept_blank() ? Symbol() : in.loop();
        with.alignments.emplace_back(loop, in.word(alignment_words, "an alignment"));
    }
    return {with};
}

Actions tile_time(LinkOperands& in) {
    return {TileTime{static_cast<int>(in.constant(Int(32)).as_int())}};
}

Actions store_in(LinkOperands& in) {
    return {StoreIn{in.word(memory_words, "a memory type")}};
}

template <SizeAxis::Kind kind>
Actions size_axis(LinkOperands& in) {
    SizeAxis size{kind, in.loop(), in.size("a size")};
    if (kind == SizeAxis::align_bounds && in.left() != 0) size.remainder = in.size("a remainder");
    return {size};
}

// The stage that `wrap` or `rfactor` adds is named by the chain.

template <bool is_clone>
Actions wrap(LinkOperands& in) {
    Wrap result{.name = {}, .is_clone = is_clone};
    while (in.left() != 0) result.readers.push_back(in.stage());
    return {result};
}

Actions rfactor(LinkOperands& in) {
    RFactor result;
    while (in.left() != 0) {
        const Symbol loop = in.loop();
        result.kept.emplace_back(loop, in.loop());
    }
    return {result};
}

Actions prefetch(LinkOperands& in) {
    const Symbol array = in.array();
    const Symbol at = in.loop();
    if (!in.at_name()) {
        const Wide distance = in.left() == 0 ? 1 : in.constant(Int(32)).as_int();
        return {PrefetchAhead{array, at, static_cast<int>(distance)}};
    }
    return {PrefetchRegion{array, at, in.loop(),
                           in.left() == 0 ? int_constant(Int(32), 1) : in.size("an offset")}};
}

Actions pad(LinkOperands& in) {
    Pad result{{in.loop()}};
    while (in.at_loop()) result.loops.push_back(in.loop());
    if (in.left() != 0) result.value = in.typed_constant("the value of a pad");
    return {result};
}

Actions pack(LinkOperands& in) {
    Pack result{in.array(), in.loop()};
    while (in.left() != 0) result.order.push_back(static_cast<int>(in.constant(Int(32)).as_int()));
    return {result};
}

template <bool to_root>
Actions hoist(LinkOperands& in) {
    return {Hoist{in.array(), to_root ? Level() : in.level()}};
}

struct Form {
    std::string_view operands;
    Actions (*read)(LinkOperands&);
};

constexpr std::string_view mark_operands = "loop[, factor[, tail]]";
constexpr Keyword<Form> forms[] = {
    {"split", {"loop, outer, inner, factor[, tail]", split}},
    {"tile", {"x, y[, xo, yo], xi, yi, width, height[, tail]", tile}},
    {"fuse", {"inner, outer, fused", fuse}},
    {"rename", {"loop, name", rename}},
    {"reorder", {"innermost, ..., outermost", reorder<Reorder>}},
    {"vectorize", {mark_operands, mark<LoopKind::vector>}},
    {"unroll", {mark_operands, mark<LoopKind::unrolled>}},
    {"parallel", {mark_operands, mark<LoopKind::parallel>}},
    {"serial", {mark_operands, mark<LoopKind::serial>}},
    {"partition", {"[loop, ]policy", partition}},
    {"never_partition", {"loop, ...", partition_each<Partition::Never>}},
    {"always_partition", {"loop, ...", partition_each<Partition::Always>}},
    {"never_partition_all", {"", partition_all<Partition::Never>}},
    {"always_partition_all", {"", partition_all<Partition::Always>}},
    {"atomic", {"[true]", atomic}},
    {"allow_race_conditions", {"", plain<AllowRaces>}},
    {"hexagon", {"", plain<OnHexagon>}},
    {"skew", {"", plain<Skew>}},
    {"specialize", {"condition", specialize}},
    {"specialize_fail", {"\"message\"", specialize_fail}},
    {"compute_at", {"stage, loop", at_level<ComputeAt>}},
    {"compute_root", {"", plain<ComputeAt>}},
    {"compute_inline", {"", plain<ComputeInline>}},
    {"compute_with", {"stage, loop[, alignment]", compute_with}},
    {"store_at", {"stage, loop", at_level<StoreAt>}},
    {"store_root", {"", plain<StoreAt>}},
    {"hoist_storage", {"stage, loop", at_level<HoistStorage>}},
    {"hoist_storage_root", {"", plain<HoistStorage>}},
    {"store_in", {"memory", store_in}},
    {"reorder_storage", {"innermost, ..., outermost", reorder<ReorderStorage>}},
    {"fold_storage", {"axis, size", size_axis<SizeAxis::fold_storage>}},
    {"align_storage", {"axis, multiple", size_axis<SizeAxis::align_storage>}},
    {"bound_storage", {"axis, size", size_axis<SizeAxis::bound_storage>}},
    {"bound_extent", {"axis, size", size_axis<SizeAxis::bound_extent>}},
    {"align_bounds", {"axis, multiple[, remainder]", size_axis<SizeAxis::align_bounds>}},
    {"align_extent", {"axis, multiple", size_axis<SizeAxis::align_extent>}},
    {"in", {"reader, ...", wrap<false>}},
    {"clone_in", {"reader, ...", wrap<true>}},
    {"rfactor", {"loop, axis, ...", rfactor}},
    {"tile_time", {"steps", tile_time}},
    {"stream_stores", {"", plain<StreamStores>}},
    {"prefetch", {"array, loop[, distance]) or prefetch(array, at, from[, offset]", prefetch}},
    {"pad", {"loop, ...[, value]", pad}},
    {"pack", {"array, loop[, innermost dimension, ...]", pack}},
    {"hoist", {"array, stage, loop", hoist<false>}},
    {"hoist_root", {"array", hoist<true>}},
};

bool adds_stage(const Link& link) {
    return link.name.is("in") || link.name.is("clone_in") || link.name.is("rfactor");
}

/// `[name =] stage.link.link...`
struct Chain {
    /// Of the last stage that the links add.
    std::optional<Token> name;
    Token stage;
    std::vector<Link> links;
    /// One for each link that adds a stage.
    std::vector<Symbol> added;
};

Chain parse_chain(Lexer& lexer) {
    Chain chain;
    chain.stage = lexer.expect_name("the name of a stage");
    if (lexer.accept("=")) {
        chain.name = std::exchange(chain.stage, lexer.expect_name("the name of a stage"));
    }
    if (!lexer.peek().is(".")) {
        lexer.unexpected("`.` and a directive",
                         "only directives follow `schedule`: put definitions, estimates and "
                         "bounds above it");
    }
    while (lexer.accept(".")) chain.links.push_back(parse_link(lexer));
    lexer.expect_line_end();
    return chain;
}

class ScheduleBuilder {
public:
    explicit ScheduleBuilder(const Scope& scope) : scope_(scope) {}

    /// This comes first for all chains, since a directive may mention a stage that a later one
    /// adds.
    void name_stages(Chain& chain) {
        auto left = std::ranges::count_if(chain.links, adds_stage);
        if (chain.name && left == 0) {
            fail(scope_.where(*chain.name),
                 "this line adds no stage to call `{}`\n  only `in`, `clone_in` and `rfactor` do",
                 chain.name->name);
        }
        Symbol current = chain.stage.name;
        for (const Link& link : chain.links) {
            if (!adds_stage(link)) continue;
            const bool is_named = --left == 0 && chain.name;
            current = is_named ? claim(chain.name->name, *chain.name) : default_name(current, link);
            chain.added.push_back(current);
        }
    }

    /// Lets directives name the stages that `iterate` and `tile_time` add.
    void name_steps(const Program& program, const std::vector<Chain>& chains) {
        Directives tiles;
        for (const Chain& chain : chains) {
            for (const Link& link : chain.links) {
                if (adds_stage(link)) break;
                if (link.name.is("tile_time"))
                    tiles.push_back({chain.stage.name, read(link)[0], scope_.where(link.name)});
            }
        }
        for (const Stage& stage : with_time_tiles(close_iterations(program), tiles).stages) {
            if (scope_.is_taken(stage.name)) continue;
            added_.insert(stage.name);
            given_.insert(stage.name);
        }
    }

    void build(const Chain& chain) {
        Directive next{first_stage(chain), {}};
        auto added = chain.added.begin();
        for (const Link& link : chain.links) {
            next.where = scope_.where(link.name);
            if (link.name.is("autoschedule")) {
                request_autoschedule(link);
                continue;
            }
            if (link.name.is("update")) {
                LinkOperands operands(link, scope_, added_, "[number]");
                next.definition = operands.update();
                next.branch.clear();
                operands.finish();
                continue;
            }
            for (Action& action : read(link)) {
                next.action = std::move(action);
                if (auto* wrap = std::get_if<Wrap>(&next.action)) wrap->name = *added;
                if (auto* factor = std::get_if<RFactor>(&next.action)) factor->name = *added;
                record(next, adds_stage(link) ? *added : Symbol());
                if (const auto* branch = std::get_if<Specialize>(&next.action)) {
                    next.branch.push_back(branch->condition);
                }
            }
            if (adds_stage(link)) next = {*added++, {}};
        }
    }

    void request_autoschedule(const Link& link) {
        const SourceLocation where = scope_.where(link.name);
        LinkOperands operands(link, scope_, added_, "[\"machine\"]");
        const std::string machine = operands.left() == 0 ? "" : operands.text("a machine");
        operands.finish();
        if (autoschedule && autoschedule->machine != machine) {
            fail(where,
                 "`autoschedule` is given another machine on line {}\n  remove one of the two",
                 autoschedule->where.line);
        }
        autoschedule = {machine, where};
    }

    Directives directives;
    std::optional<AutoscheduleRequest> autoschedule;

private:
    Symbol claim(Symbol name, const Token& at) {
        if (scope_.is_taken(name) || !added_.insert(name).second) {
            fail(scope_.where(at),
                 "the name `{}` is taken\n  give the new stage another, as in `other = f.in(g)`",
                 name);
        }
        return name;
    }

    /// A wrapper that is asked for again is the same one.
    Symbol default_name(Symbol stage, const Link& link) {
        if (link.name.is("rfactor")) return claim(Symbol(stage.str() + "_intm"), link.name);
        std::string name = fmt::format("{}_{}", stage, link.name.name);
        for (const Syntax& reader : link.operands) name += '_' + reader[0].token.name.str();
        const Symbol symbol(name);
        const auto [owner, is_new] = wrapped_.try_emplace(symbol, stage);
        return is_new || owner->second != stage ? claim(symbol, link.name) : symbol;
    }

    Symbol first_stage(const Chain& chain) const {
        const Token& name = chain.stage;
        if (given_.contains(name.name)) return name.name;
        if (added_.contains(name.name)) {
            fail(scope_.where(name),
                 "`{}` has not been added yet\n  move this line below the one that adds it",
                 name.name);
        }
        if (chain.links[0].name.is("in") && scope_.find(name, {Declaration::input}))
            return name.name;
        return scope_.require(name, {Declaration::stage}).name.name;
    }

    Actions read(const Link& link) const {
        const auto form = meaning_of(forms, link.name.text);
        if (!form) {
            fail(scope_.where(link.name), "`{}` is not a directive{}", link.name.name,
                 link.name.is("bound") ? "\n  write `bound f(x: first..last)` above `schedule`"
                                       : suggest(link.name.name.str(), all_words(forms)));
        }
        LinkOperands operands(link, scope_, added_, form->operands);
        Actions actions = form->read(operands);
        operands.finish();
        return actions;
    }

    /// Leaves out what only goes back to a branch or a wrapper that exists.
    void record(const Directive& directive, Symbol added) {
        if (!added.empty() && !given_.insert(added).second) return;
        if (const auto* branch = std::get_if<Specialize>(&directive.action)) {
            std::vector<Expr> path = directive.branch;
            path.push_back(branch->condition);
            auto& known = branches_[{directive.stage, directive.definition}];
            if (std::ranges::count(known, path) != 0) return;
            known.push_back(std::move(path));
        }
        directives.push_back(directive);
    }

    const Scope& scope_;
    /// The stages that the schedule adds, and those of them that `directives` has reached.
    std::unordered_set<Symbol> added_;
    std::unordered_set<Symbol> given_;
    /// What each wrapper with a default name wraps.
    std::unordered_map<Symbol, Symbol> wrapped_;
    std::map<std::pair<Symbol, int>, std::vector<std::vector<Expr>>> branches_;
};

}  // namespace

void parse_schedule(Lexer& lexer, const Scope& scope, Source& source) {
    ScheduleBuilder builder(scope);
    std::vector<Chain> chains;
    while (lexer.peek().kind != Token::end) {
        const bool is_chain = !lexer.peek().is("autoschedule") || lexer.peek_second().is(".") ||
                              lexer.peek_second().is("=");
        if (is_chain) {
            builder.name_stages(chains.emplace_back(parse_chain(lexer)));
            continue;
        }
        builder.request_autoschedule(parse_link(lexer));
        lexer.expect_line_end();
    }
    builder.name_steps(source.program, chains);
    for (const Chain& chain : chains) builder.build(chain);
    source.directives = std::move(builder.directives);
    source.autoschedule = std::move(builder.autoschedule);
}

}  // namespace tilewright::core
