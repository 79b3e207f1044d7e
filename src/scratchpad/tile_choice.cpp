#include "scratchpad/tile_choice.h"

#include <bit>
#include <ranges>

namespace tilewright::core {
namespace {

/// Along an axis up to this long every size is measured. Along others, the smallest for each count.
constexpr int64_t longest_full_axis = 256;
/// Sides that depend on several axes are measured at each pair of tiles. Past this many points in
/// all, those axes are only halved.
constexpr double most_linked_points = 1 << 16;
/// Fusion may repeat work, but not to the point where it dwarfs the traffic that it saves.
constexpr double most_recomputation = 2;

constexpr int undecided = -1;

/// An order of loops, and for each resident the loops through which that keeps it in place.
struct Reuse {
    std::vector<int> order;
    std::vector<AxisSet> within;
};

/// Finds the orders that no other betters, from the innermost loop outwards.
class OrderFinder {
public:
    /// `outer` are loops that must come first.
    OrderFinder(const TileNest& nest, AxisSet split, const std::vector<int>& outer)
        : nest_(nest), split_(split) {
        for (const int a : outer) {
            if ((split_ >> a & 1) != 0) outer_.push_back(a);
            split_ &= ~(AxisSet{1} << a);
        }
        extend({}, 0);
    }

    std::vector<Reuse> take() && { return std::move(found_); }

private:
    void extend(const std::vector<int>& inner, AxisSet placed) {
        Reuse reuse;
        for (AxisSet rest = split_ & ~placed; rest != 0; rest &= rest - 1)
            reuse.order.insert(reuse.order.begin(), std::countr_zero(rest));
        reuse.order.insert(reuse.order.begin(), outer_.begin(), outer_.end());
        reuse.order.insert(reuse.order.end(), inner.begin(), inner.end());
        std::vector<AxisSet> state{placed};
        bool is_open = false;
        for (const Resident& resident : nest_.residents) {
            reuse.within.push_back(loops_within(resident, reuse.order));
            state.push_back(reuse.within.back() & placed);
            is_open |= (resident.loops & split_) != 0 && (resident.loops & placed) == 0;
        }
        if (!seen_.insert(std::move(state)).second) return;
        if (!is_open) return add(std::move(reuse));
        for (AxisSet rest = split_ & ~placed; rest != 0; rest &= rest - 1) {
            std::vector<int> longer = inner;
            longer.insert(longer.begin(), std::countr_zero(rest));
            extend(longer, placed | AxisSet{1} << longer.front());
        }
    }

    void add(Reuse reuse) {
        const auto covers = [](const Reuse& a, const Reuse& b) {
            return std::ranges::equal(a.within, b.within,
                                      [](AxisSet x, AxisSet y) { return (y & ~x) == 0; });
        };
        if (std::ranges::any_of(found_, [&](const Reuse& other) { return covers(other, reuse); }))
            return;
        std::erase_if(found_, [&](const Reuse& other) { return covers(reuse, other); });
        found_.push_back(std::move(reuse));
    }

    const TileNest& nest_;
    /// The loops that are free to move.
    AxisSet split_;
    std::vector<int> outer_;
    std::set<std::vector<AxisSet>> seen_;
    std::vector<Reuse> found_;
};

/// Branch and bound, over one axis after another.
class TileRanker {
public:
    TileRanker(const TileNest& nest, const Accelerator& machine, const TileQuery& query)
        : nest_(nest),
          machine_(machine),
          query_(query),
          limit_(query.limit),
          picks_(nest.axes.size(), undecided),
          counts_(nest.axes.size(), 1),
          moving_(nest.residents.size()),
          elements_(nest.residents.size()),
          rooms_(nest.residents.size()),
          used_(machine.scratchpads.size()) {
        for (const TiledAxis& axis : nest.axes) tile_.push_back(axis.extent);
        for (size_t r = 0; r < nest.residents.size(); ++r) {
            for (LinkedSides& sides : link_sides(nest, nest.residents[r], machine.alignment)) {
                moving_[r] |= sides.axes();
                const SideSizes whole = sides.measure(tile_);
                tables_.push_back({r, std::move(sides), whole});
            }
        }
    }

    RankedTiles run() && {
        gather(0);
        most_operations_ = most_recomputation * cheapest().first.operations;
        for (int a = 0; a < std::ssize(nest_.axes); ++a) {
            sizes_.push_back(candidates(a));
            ranked_.smallest_tile.push_back(sizes_.back().back());
            tabulate(a);
            sequence_.push_back(a);
        }
        for (Table& table : tables_) {
            if (std::popcount(table.sides.axes()) > 1) table.least.room = 0;
        }
        gather(0);
        ranked_.least_bytes = cheapest().first.bytes;
        std::ranges::sort(sequence_, {}, [&](int a) { return std::pair(sizes_[a].size(), a); });
        if (fits()) descend(0);
        return std::move(ranked_);
    }

private:
    struct Table {
        size_t resident;
        LinkedSides sides;
        /// For while an axis is undecided.
        SideSizes least;
        /// By the pick of its only axis, or else by those of all its axes.
        std::vector<SideSizes> by_pick = {};
        std::map<std::vector<int>, SideSizes> by_picks = {};
    };

    double points_in(AxisSet axes) const {
        double points = 1;
        for (; axes != 0; axes &= axes - 1)
            points *= static_cast<double>(nest_.axes[std::countr_zero(axes)].extent);
        return points;
    }

    /// The most points of any sides that depend on both this axis and another, or else 0.
    double linked_points(int a) const {
        double most = 0;
        for (const Table& table : tables_) {
            const AxisSet axes = table.sides.axes();
            if ((axes >> a & 1) != 0 && std::popcount(axes) > 1)
                most = std::max(most, points_in(axes));
        }
        return most;
    }

    /// Largest first.
    std::vector<int64_t> candidates(int a) const {
        const TiledAxis& axis = nest_.axes[a];
        if (query_.pins.contains(a)) return {query_.pins.at(a)};
        const auto given = machine_.tile_rules.find(axis.name.str());
        const TileRule rule = given == machine_.tile_rules.end() ? TileRule() : given->second;
        const bool halves = linked_points(a) > most_linked_points;
        std::vector<int64_t> sizes{axis.extent};
        for (int64_t size = axis.extent; size > rule.minimum;) {
            if (halves) {
                size = (size + 1) / 2;
            } else if (axis.extent > longest_full_axis) {
                size = tiles_along(axis, tiles_along(axis, size - 1));
            } else {
                --size;
            }
            const int64_t allowed =
                (std::max<int64_t>(size, rule.minimum) + rule.step - 1) / rule.step * rule.step;
            if (allowed < sizes.back()) sizes.push_back(allowed);
        }
        return sizes;
    }

    /// Measures the sides that depend on this axis alone, and drops each size that a smaller one
    /// with as many tiles betters in every way.
    void tabulate(int a) {
        std::vector<Table*> own;
        for (Table& table : tables_) {
            if (table.sides.axes() == AxisSet{1} << a) own.push_back(&table);
        }
        std::vector<int64_t> kept;
        for (const int64_t size : std::views::reverse(sizes_[a])) {
            tile_[a] = size;
            bool is_useful =
                kept.empty() || linked_points(a) > 0 ||
                tiles_along(nest_.axes[a], size) != tiles_along(nest_.axes[a], kept[0]);
            std::vector<SideSizes> measured;
            for (const Table* table : own) {
                const SideSizes& sizes = measured.emplace_back(table->sides.measure(tile_));
                is_useful = is_useful || sizes.elements < table->by_pick[0].elements ||
                            sizes.room < table->by_pick[0].room;
            }
            if (!is_useful) continue;
            kept.insert(kept.begin(), size);
            for (size_t i = 0; i < own.size(); ++i) {
                own[i]->least.elements = std::min(own[i]->least.elements, measured[i].elements);
                own[i]->least.room = std::min(own[i]->least.room, measured[i].room);
                own[i]->by_pick.insert(own[i]->by_pick.begin(), std::move(measured[i]));
            }
        }
        sizes_[a] = std::move(kept);
    }

    const SideSizes& sizes_of(Table& table, AxisSet decided) {
        const AxisSet axes = table.sides.axes();
        if (axes == 0 || (axes & ~decided) != 0) return table.least;
        if (std::has_single_bit(axes)) return table.by_pick[picks_[std::countr_zero(axes)]];
        std::vector<int> key;
        for (AxisSet rest = axes; rest != 0; rest &= rest - 1)
            key.push_back(picks_[std::countr_zero(rest)]);
        const auto [entry, is_new] = table.by_picks.try_emplace(std::move(key));
        if (is_new) entry->second = table.sides.measure(tile_);
        return entry->second;
    }

    /// Takes the least that the other axes could give.
    void gather(AxisSet decided) {
        std::ranges::fill(elements_, 1);
        std::ranges::fill(rooms_, 1);
        for (Table& table : tables_) {
            const SideSizes& sizes = sizes_of(table, decided);
            elements_[table.resident] *= sizes.elements;
            rooms_[table.resident] *= sizes.room;
        }
    }

    bool fits() {
        std::ranges::fill(used_, 0);
        for (size_t r = 0; r < rooms_.size(); ++r) {
            const Resident& resident = nest_.residents[r];
            double& used = used_[resident.scratchpad];
            used += rooms_[r] * resident.element_bytes() * copies_of(nest_, r, split_, machine_);
            if (used > static_cast<double>(machine_.scratchpads[resident.scratchpad].bytes))
                return false;
        }
        return true;
    }

    /// The order is null if each repeats too much work.
    std::pair<TileCost, const Reuse*> cheapest() {
        auto known = orders_.find(split_);
        if (known == orders_.end())
            known = orders_.emplace(split_, OrderFinder(nest_, split_, query_.order).take()).first;
        std::pair<TileCost, const Reuse*> best{{}, nullptr};
        for (const Reuse& reuse : known->second) {
            TileCost cost;
            for (size_t r = 0; r < elements_.size(); ++r)
                cost +=
                    price_resident(nest_, r, moving_[r], elements_[r], counts_, reuse.within[r]);
            if (cost.operations <= most_operations_ &&
                (best.second == nullptr || score(cost) < score(best.first)))
                best = {cost, &reuse};
        }
        return best;
    }

    Score score(const TileCost& cost) const { return score_of(cost, machine_, query_.objective); }

    bool is_promising() {
        const auto [cost, reuse] = cheapest();
        return reuse != nullptr && score(cost) < limit_;
    }

    void descend(size_t depth) {
        if (depth == sequence_.size()) return record();
        const int a = sequence_[depth];
        const AxisSet bit = AxisSet{1} << a;
        const AxisSet before = decided_;
        const bool is_linked = linked_points(a) > 0;
        decided_ |= bit;
        for (picks_[a] = 0; picks_[a] < std::ssize(sizes_[a]); ++picks_[a]) {
            tile_[a] = sizes_[a][picks_[a]];
            counts_[a] = static_cast<double>(tiles_along(nest_.axes[a], tile_[a]));
            split_ = counts_[a] > 1 ? split_ | bit : split_ & ~bit;
            // More tiles never cost less, with their sizes at their least.
            const auto is_hopeless = [&] { return gather(before), !is_promising(); };
            if (is_linked && is_hopeless()) break;
            gather(decided_);
            if (!fits()) continue;
            if (is_promising()) {
                descend(depth + 1);
            } else if (is_hopeless()) {
                break;
            }
        }
        picks_[a] = undecided;
        counts_[a] = 1;
        split_ &= ~bit;
        decided_ = before;
    }

    void record() {
        const auto [cost, reuse] = cheapest();
        if (reuse == nullptr || score(cost) >= limit_) return;
        std::vector<TileChoice>& choices = ranked_.choices;
        const auto place = std::ranges::upper_bound(
            choices, score(cost), {}, [&](const TileChoice& one) { return score(one.cost); });
        choices.insert(place, {tile_, reuse->order, cost});
        if (choices.size() > query_.count) choices.pop_back();
        if (choices.size() == query_.count) limit_ = score(choices.back().cost);
    }

    const TileNest& nest_;
    const Accelerator& machine_;
    const TileQuery& query_;
    Score limit_;
    double most_operations_ = INFINITY;
    std::vector<Table> tables_;
    std::unordered_map<AxisSet, std::vector<Reuse>> orders_;
    /// The axes, in the order in which they are decided.
    std::vector<int> sequence_;
    AxisSet decided_ = 0;
    AxisSet split_ = 0;
    RankedTiles ranked_;

    // By axis.
    std::vector<std::vector<int64_t>> sizes_;
    std::vector<int> picks_;
    std::vector<int64_t> tile_;
    std::vector<double> counts_;

    // By resident.
    std::vector<AxisSet> moving_;
    std::vector<double> elements_;
    std::vector<double> rooms_;

    /// By scratchpad.
    std::vector<double> used_;
};

}  // namespace

Score score_of(const TileCost& cost, const Accelerator& machine, Objective objective) {
    if (objective == Objective::time) return {cost.seconds(machine), cost.bytes};
    return {cost.bytes, cost.transfers};
}

RankedTiles rank_tiles(const TileNest& nest, const Accelerator& machine, const TileQuery& query) {
    return TileRanker(nest, machine, query).run();
}

}  // namespace tilewright::core
