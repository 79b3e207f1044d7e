#include "lower/padding.h"

#include <bit>
#include <numeric>

#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/neutral.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr int longest_padded_loop = 1 << 16;
/// A packed copy grows to at most this many times its size, which a sane tile never nears.
constexpr int64_t most_growth = 1024;

/// The least constant above all values of an index that is never negative.
std::optional<int64_t> room_for(const Expr& offset, int64_t limit) {
    const Expr zero = index_constant(0);
    return provably_le(zero, offset) ? largest_extent(zero, offset, limit) : std::nullopt;
}

class Padder {
public:
    Padder(const Host& host, const StorageNames& storage, Staging& staging, Lowering& lowering)
        : host_(host),
          node_(lowering.graph[host.stage]),
          own_(storage[host.stage]),
          staging_(staging),
          lowering_(lowering),
          inline_(lowering.graph, storage, host.stage),
          definition_(host.staged ? *host.staged : node_.definition(host.definition)),
          point_(host.domain.point()),
          here_(at_point(definition_, point_)) {}

    Definition run() && {
        if (!host_.padded.empty()) inline_all();
        for (const PaddedLoop& padded : host_.padded) consider(padded);
        find_pad_values();
        note_what_is_written();
        if (whole_.empty()) return std::move(definition_);
        Rewriter pad([this](const Expr& e, std::vector<Expr> args) {
            return e->op == Op::Call ? padded_read(e) : with_args(e, std::move(args));
        });
        definition_.value = pad(definition_.value);
        for (const auto& [axis, padded] : whole_) {
            const auto value = [&](const auto& entry) { return entry.second->value().to_string(); };
            std::set<std::string> values;
            std::ranges::transform(neutral_, std::inserter(values, values.end()), value);
            note(*padded, is_reduction(axis)
                              ? fmt::format("its operands are padded with {}, which is neutral",
                                            fmt::join(values, " and "))
                              : fmt::format("the storage of `{}` grows to match", node_.name()));
        }
        return std::move(definition_);
    }

private:
    bool is_reduction(int axis) const { return axis < std::ssize(definition_.reduction); }
    bool moves_with(const Expr& e, int axis) const { return uses(e, definition_.axes[axis]->name); }
    bool moves(const Expr& e) const {
        return std::ranges::any_of(whole_,
                                   [&](const auto& one) { return moves_with(e, one.first); });
    }
    Symbol name_of(const PaddedLoop& padded) const {
        return host_.domain.tiling().axes[padded.loop.axis].name;
    }
    int dimension_of(int axis) const {
        return static_cast<int>(std::ranges::find(definition_.pure_axes, axis) -
                                definition_.pure_axes.begin());
    }

    void inline_all() {
        std::vector<Expr> values = components(definition_.value);
        for (Expr& value : values) value = inline_(value);
        definition_.value = tuple(std::move(values));
        reads_ = find_all(definition_.value, Op::Call);
    }

    void note(const PaddedLoop& padded, std::string_view how) const {
        lowering_.note({node_.label(host_.definition),
                        {},
                        fmt::format("`{}` always runs {} iterations, and {}.", name_of(padded),
                                    padded.extent, how)});
    }

    void mask(const PaddedLoop& padded, std::string_view why) {
        definition_.guards.insert(definition_.guards.begin(), padded.excess);
        note(padded, fmt::format("those past the end are masked: {}", why));
    }

    /// Why no iteration may run but a real one.
    const char* obstacle() const {
        const auto follows_data = [](const std::vector<Expr>& coordinates) {
            return std::ranges::any_of(coordinates, [](const Expr& e) { return e->reads_memory; });
        };
        if (definition_.value->has_effects) return "each has an effect";
        if (!node_.definition(host_.definition).guards.empty() || definition_.filter)
            return "the update has conditions";
        if (follows_data(definition_.coordinates) ||
            std::ranges::any_of(reads_, [&](const Expr& read) { return follows_data(read->args); }))
            return "a coordinate depends on data";
        return nullptr;
    }

    void consider(const PaddedLoop& padded) {
        if (const char* why = obstacle()) return mask(padded, why);
        const std::optional<int> axis = host_.domain.overhangs(padded.loop.axis, padded.extent);
        const auto shares_axis = [&](const PaddedLoop& other) {
            return host_.domain.tiling().is_within(other.loop.axis, *axis);
        };
        if (!axis || std::ranges::count_if(host_.padded, shares_axis) > 1)
            return mask(padded, "they may belong to another tile");
        if (!is_reduction(*axis)) {
            const auto grown = staging_.stages.find(own_);
            if (grown == staging_.stages.end() ||
                !grown->second.multiples.contains(dimension_of(*axis)))
                return mask(padded, fmt::format("the storage of `{}` cannot grow", node_.name()));
            const auto& written = grown->second.written;
            if (host_.definition > 0 &&
                (!written || written->at(dimension_of(*axis)) % padded.extent != 0))
                return mask(padded, "the pure definition is not padded alike");
        }
        whole_[*axis] = &padded;
    }

    void find_pad_values() {
        std::vector<Expr> axes;
        const PaddedLoop* valued = nullptr;
        for (const auto& [axis, padded] : whole_) {
            if (!is_reduction(axis)) continue;
            axes.push_back(definition_.axes[axis]);
            if (padded->loop.padding->value) valued = padded;
        }
        if (axes.empty()) return;
        const auto is_reduced = [&](const Expr& e) {
            return std::ranges::any_of(axes, [&](const Expr& a) { return uses(e, a->name); });
        };
        std::vector<Operand> operands;
        for (const Expr& read : reads_) {
            if (is_reduced(read)) operands.push_back({read, staging_.copies.contains(read->name)});
        }
        const Expr target = element(node_.array->type, own_, 0, definition_.coordinates);
        const Expr given = valued != nullptr ? valued->loop.padding->value : Expr();
        const auto found = is_reduced(target) ? std::nullopt
                                              : find_neutral_values(target, definition_.value,
                                                                    operands, axes, given);
        if (!found && given) {
            fail(valued->loop.padding->where,
                 "cannot pad `{}` of `{}` with {}: an iteration that reads it could change `{}`\n"
                 "  leave the value out, and a neutral one is found or those iterations are masked",
                 name_of(*valued), node_.label(host_.definition), given->value().to_string(),
                 node_.name());
        }
        if (found && found->keeps_every_bit) {
            neutral_ = found->values;
            return;
        }
        std::erase_if(whole_, [&](const auto& one) {
            if (is_reduction(one.first))
                mask(*one.second, found ? "any value would replace a NaN" : "no value is neutral");
            return is_reduction(one.first);
        });
    }

    void note_what_is_written() {
        const auto grown = staging_.stages.find(own_);
        if (host_.definition > 0 || grown == staging_.stages.end()) return;
        GrowableStorage& storage = grown->second;
        if (!storage.written) storage.written.emplace();
        for (auto& [d, multiple] : storage.multiples) {
            const int64_t own = whole_.contains(d) ? whole_.at(d)->extent : 1;
            multiple = std::lcm(multiple, own);
            // Any one of several specializations may be the one that ran.
            (*storage.written)[d] = std::gcd((*storage.written)[d], own);
        }
    }

    bool is_within_padding(const Expr& read, const GrowableStorage& storage) {
        for (int d = 0; d < std::ssize(read->args); ++d) {
            if (moves(read[d]) &&
                !(storage.written && storage.written->contains(d) &&
                  room_for(here_(read[d]) - storage.box[d].lo, storage.written->at(d))))
                return false;
        }
        return true;
    }

    bool grow(PackedCopy& copy, const Expr& read) {
        PackedCopy grown = copy;
        for (size_t d = 0; d < copy.sizes.size(); ++d) {
            if (!moves(read[d])) continue;
            const auto size = room_for(here_(read[d]), copy.sizes[d] * most_growth);
            if (!size) return false;
            grown.sizes[d] = std::max(grown.sizes[d], *size);
            grown.is_padded[d] = true;
        }
        copy = std::move(grown);
        return true;
    }

    /// Whether a read leaves the tile of its copy once `axis` is past its end.
    bool leaves_tile(const Expr& read, const PackedCopy& copy, int axis) const {
        const Expr& var = definition_.axes[axis];
        for (size_t d = 0; d < copy.tile.size(); ++d) {
            Affine rest = affine(read[d]);
            const Affine own = rest.extract([&](const auto& term) { return term.atom == var; });
            const auto is_used = [&](const Expr& other) { return uses(rest.expr(), other->name); };
            if (own.terms.empty() || own.terms.front().factor < 0 ||
                std::ranges::any_of(definition_.axes, is_used))
                continue;
            const Expr beyond = host_.domain.region(axis).hi + 1;
            if (provably_le(copy.tile[d].extent(),
                            rest.add(beyond, own.terms.front().factor).expr()))
                return true;
        }
        return false;
    }

    Expr padded_read(const Expr& read) {
        if (read->name == own_ || !moves(read)) return read;
        const auto copy = staging_.copies.find(read->name);
        const auto stored = staging_.stages.find(read->name);
        const bool is_copy = copy != staging_.copies.end() && grow(copy->second, read);
        const bool is_there =
            is_copy || (stored != staging_.stages.end() && is_within_padding(read, stored->second));
        const Expr neutral = neutral_.contains(read) ? neutral_.at(read) : Expr();
        Expr value = neutral;
        ExprMap clamps;
        std::vector<Expr> inside;
        for (const auto& [axis, padded] : whole_) {
            if (!moves_with(read, axis)) continue;
            // As when all the channels of a tile are in one group.
            if (!is_reduction(axis) && !uses(here_(read), padded->var->name)) continue;
            const Expr& var = definition_.axes[axis];
            const Expr& last = host_.domain.region(axis).hi;
            const Expr& given = padded->loop.padding->value;
            if (!value && given) value = cast(read->type, given);
            if (!is_there) clamps[var] = min(point_[axis], last);
            bool needs_value = is_reduction(axis) && neutral;
            if (is_copy && value) {
                Expr& fill = copy->second.fill;
                if (!fill) fill = value;
                needs_value &= fill != neutral || !leaves_tile(read, copy->second, axis);
            }
            // Lanes that need not repeat the last element are cheaper to mask.
            if (needs_value || (!is_there && padded->loop.kind == LoopKind::vector))
                inside.push_back(at_most(point_[axis], last));
        }
        return select(all_of(inside), substitution(std::move(clamps))(read),
                      value ? value : int_constant(read->type, 0));
    }

    const Host& host_;
    const GraphNode& node_;
    Symbol own_;
    Staging& staging_;
    Lowering& lowering_;
    Inliner inline_;
    Definition definition_;
    std::vector<Expr> point_;
    Rewriter here_;
    std::vector<Expr> reads_;
    /// By own axis: the loops that are not masked, whose extra iterations lie past its region.
    std::map<int, const PaddedLoop*> whole_;
    /// By read.
    ExprMap neutral_;
};

}  // namespace

std::optional<int> padded_extent(const Loop& loop, const Interval& bounds, const Tiling& tiling,
                                 std::string_view owner) {
    if (!loop.padding) return std::nullopt;
    if (const auto fixed = as_int(bounds.extent())) {
        // An axis may be known to be shorter than its split, but odd vectors are slow.
        const std::optional<int> parent = tiling.axes[loop.axis].parent;
        if (loop.kind != LoopKind::vector || !parent || *fixed < 1) return std::nullopt;
        const Tiling::Cut& cut = *tiling.axes[*parent].cut;
        const int64_t lanes = std::min<int64_t>(
            as_int(cut.factor).value_or(0), static_cast<int64_t>(std::bit_ceil<uint64_t>(*fixed)));
        const bool grows = cut.inner == loop.axis && lanes > *fixed && lanes <= longest_padded_loop;
        return grows ? std::optional(static_cast<int>(lanes)) : std::nullopt;
    }
    if (const auto most = largest_extent(bounds.lo, bounds.hi, longest_padded_loop))
        return static_cast<int>(*most);
    fail(loop.padding->where,
         "cannot pad `{}` of `{}`: its extent is not known to be at most {}\n"
         "  split it by a constant and pad the inner loop, or bound the axis",
         tiling.axes[loop.axis].name, owner, longest_padded_loop);
}

Definition pad_definition(const Host& host, const StorageNames& storage, Staging& staging,
                          Lowering& lowering) {
    return Padder(host, storage, staging, lowering).run();
}

}  // namespace tilewright::core
