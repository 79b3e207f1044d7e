#include <fmt/format.h>

#include "support/overloaded.h"
#include "text/lexer.h"
#include "text/print_expression.h"
#include "text/spelling.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

using Operands = std::vector<std::string>;

std::string call(std::string_view name, const Operands& operands = {}) {
    return fmt::format(".{}({})", name, fmt::join(operands, ", "));
}

Operands loops(const std::vector<Symbol>& names) {
    Operands operands(names.size());
    std::ranges::transform(names, operands.begin(), spell_variable);
    return operands;
}

Operands with_factor(Operands operands, const Expr& factor, TailStrategy tail) {
    if (!factor) return operands;
    operands.push_back(print_in_line(factor));
    if (tail != TailStrategy::Auto) operands.emplace_back(word_for(tail_words, tail));
    return operands;
}

std::string print_definition(Symbol stage, int definition) {
    return spell(stage) + (definition == 0 ? "" : fmt::format(".update({})", definition - 1));
}

std::string placement(std::string_view at_loop, std::string_view at_root, const Level& level,
                      Operands operands = {}) {
    if (level.is_root()) return call(at_root, operands);
    const std::string stage = print_definition(level.stage, level.definition.value_or(0));
    operands.push_back(level.definition == 0 ? stage + ".pure()" : stage);
    operands.push_back(spell_variable(level.loop));
    return call(at_loop, operands);
}

std::string print(const ComputeWith& with) {
    Operands operands = {print_definition(with.level.stage, with.level.definition.value_or(0)),
                         spell_variable(with.level.loop)};
    for (const auto& [loop, alignment] : with.alignments) {
        const std::string_view word = word_for(alignment_words, alignment);
        if (loop.empty() && with.alignments.size() == 1) {
            operands.emplace_back(word);
        } else {
            operands.push_back(
                fmt::format("{{{}, {}}}", loop.empty() ? "_" : spell_variable(loop), word));
        }
    }
    return call("compute_with", operands);
}

std::string print(const PartitionLoop& partition) {
    const std::string policy(word_for(partition_words, partition.policy));
    if (partition.loop.empty()) return call("partition", {policy});
    return call("partition", {spell_variable(partition.loop), policy});
}

std::string print(const SizeAxis& size) {
    Operands operands = {spell_variable(size.axis), print_in_line(size.size)};
    if (size.remainder) operands.push_back(print_in_line(size.remainder));
    return call(word_for(size_words, size.kind), operands);
}

std::string print(const Wrap& wrap) {
    Operands readers;
    for (const Symbol reader : wrap.readers) readers.push_back(spell(reader));
    return call(wrap.is_clone ? "clone_in" : "in", readers);
}

std::string print(const RFactor& factor) {
    std::vector<Symbol> names;
    for (const auto& [loop, axis] : factor.kept) names.insert(names.end(), {loop, axis});
    return call("rfactor", loops(names));
}

std::string print(const Pad& pad) {
    Operands operands = loops(pad.loops);
    if (pad.value) operands.push_back(print_in_line(pad.value));
    return call("pad", operands);
}

std::string print(const Pack& pack) {
    Operands operands = {spell(pack.array), spell_variable(pack.loop)};
    for (const int dimension : pack.order) operands.push_back(std::to_string(dimension));
    return call("pack", operands);
}

std::string print(const Hoist& hoist) {
    return placement("hoist", "hoist_root", hoist.level, {spell(hoist.array)});
}

std::string print(const Specialize& branch) {
    return call("specialize", {print_in_line(branch.condition)});
}

std::string print_action(const Action& action) {
    return std::visit(
        Overloaded{
            [](const Split& a) {
                return call("split",
                            with_factor(loops({a.loop, a.outer, a.inner}), a.factor, a.tail));
            },
            [](const Fuse& a) { return call("fuse", loops({a.inner, a.outer, a.fused})); },
            [](const Rename& a) { return call("rename", loops({a.loop, a.name})); },
            [](const Reorder& a) { return call("reorder", loops(a.loops)); },
            [](const Mark& a) {
                return call(word_for(mark_words, a.kind),
                            with_factor(loops({a.loop}), a.factor, a.tail));
            },
            [](const Atomic& a) {
                return a.skips_proof ? call("atomic", {"true"}) : call("atomic");
            },
            [](const AllowRaces&) { return call("allow_race_conditions"); },
            [](const OnHexagon&) { return call("hexagon"); },
            [](const Skew&) { return call("skew"); },
            [](const SpecializeFail& a) {
                return call("specialize_fail", {quote(a.message, '"')});
            },
            [](const ComputeAt& a) { return placement("compute_at", "compute_root", a.level); },
            [](const ComputeInline&) { return call("compute_inline"); },
            [](const StoreAt& a) { return placement("store_at", "store_root", a.level); },
            [](const HoistStorage& a) {
                return placement("hoist_storage", "hoist_storage_root", a.level);
            },
            [](const StoreIn& a) {
                return call("store_in", {std::string(word_for(memory_words, a.memory))});
            },
            [](const ReorderStorage& a) { return call("reorder_storage", loops(a.axes)); },
            [](const TileTime& a) { return call("tile_time", {std::to_string(a.steps)}); },
            [](const StreamStores&) { return call("stream_stores"); },
            [](const PrefetchAhead& a) {
                return call("prefetch",
                            {spell(a.array), spell_variable(a.loop), std::to_string(a.distance)});
            },
            [](const PrefetchRegion& a) {
                return call("prefetch", {spell(a.array), spell_variable(a.at),
                                         spell_variable(a.from), print_in_line(a.offset)});
            },
            [](const auto& a) { return print(a); },
        },
        action);
}

/// Whether `next` is for the definition and the branch that `last` gives.
bool continues(const Directive& last, const Directive& next) {
    std::vector<Expr> branch = last.branch;
    if (const auto* entered = std::get_if<Specialize>(&last.action))
        branch.push_back(entered->condition);
    return last.definition == next.definition && branch == next.branch;
}

}  // namespace

std::optional<Symbol> stage_added_by(const Action& action) {
    if (const auto* wrap = std::get_if<Wrap>(&action)) return wrap->name;
    if (const auto* factor = std::get_if<RFactor>(&action)) return factor->name;
    return std::nullopt;
}

std::vector<Directives> gather_chains(const Directives& directives) {
    std::vector<Directives> chains;
    std::unordered_map<Symbol, size_t> last_chain_of;
    for (const Directive& directive : directives) {
        const auto [last, is_new] = last_chain_of.try_emplace(directive.stage);
        if (is_new || !continues(chains[last->second].back(), directive)) {
            last->second = chains.size();
            chains.emplace_back();
        }
        chains[last->second].push_back(directive);
        // Nothing may move above a directive that adds a stage.
        if (stage_added_by(directive.action)) last_chain_of.clear();
    }
    return chains;
}

std::string print_directives(const Directives& directives) {
    std::string text;
    for (const Directives& chain : gather_chains(directives)) {
        const std::optional<Symbol> added = stage_added_by(chain.back().action);
        text += added ? fmt::format("  {} = ", spell(*added)) : "  ";
        text += print_definition(chain[0].stage, chain[0].definition);
        for (const Expr& condition : chain[0].branch) text += print(Specialize{condition});
        for (const Directive& directive : chain) text += print_action(directive.action);
        text += '\n';
    }
    return text;
}

}  // namespace tilewright::core
