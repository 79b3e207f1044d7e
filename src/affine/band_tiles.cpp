#include "affine/band_tiles.h"

#include <bit>
#include <cmath>
#include <ranges>

#include "affine/product_kernel.h"
#include "affine/recurrences.h"
#include "affine/strides.h"
#include "ir/simplify.h"
#include "polyhedral/band_search.h"

namespace tilewright::core {
namespace {

constexpr double band_search_seconds = 1.5;
/// The share of the second-level cache that a tile's data may fill.
constexpr double tile_cache_share = 0.4;
/// A stencil's rows are cut no shorter than this, so that the prefetcher follows them.
constexpr double stencil_row_bytes = 4096;
/// In elements, however small the cache: a tile's rows, and its other sides in space.
constexpr double shortest_stencil_row = 32;
constexpr int shortest_stencil_side = 8;
/// The steps in time of a tile, and of one whose only side in space is its row.
constexpr int fewest_time_steps = 8;
constexpr int most_time_steps = 32;
constexpr int one_row_time_steps = 128;
/// The tile of a recurrence: the elements of a row, and the rows.
constexpr int recurrence_row = 256;
constexpr int recurrence_rows = 64;
/// Register tiles in each direction of a product's tile, and its steps, where nothing but the cache
/// limits them.
constexpr int free_panels = 4;
constexpr int free_strips = 24;
constexpr int free_steps = 256;
/// Otherwise tiles on the diagonal run as plain loops, so all are smaller: this many strips.
constexpr int bound_strips = 16;
/// The copies are on the stack.
constexpr int largest_product_tile = 512;

struct Member {
    Row row;
    int size = 1;
    /// Counts its tiles.
    Expr tiles = {};
    bool is_parallel = false;
};

/// A contraction, and the members of the band that bound it.
struct TiledProduct {
    size_t id = 0;
    ProductRoles roles;
    size_t column = 0;
    std::optional<size_t> step = {};
};

class BandTiler {
public:
    BandTiler(NestWriter& writer, const NestWork& work, const NestWriter::Inner& points)
        : writer_(writer), machine_(writer.options.machine), work_(work), points_(points) {}

    Stmt run() && {
        find_band();
        if (band_.size() < 2) return {};
        find_products();
        if (!products_.empty()) {
            size_for_products();
        } else if (repeats_in_time(work_)) {
            size_for_stencil();
        } else if (is_one_recurrence(work_)) {
            size_for_recurrence();
        } else {
            return {};
        }
        const Let test = writer_.thread_test(work_);
        std::vector<std::string> sides;
        for (size_t m = 0; m < band_.size(); ++m) {
            Member& member = band_[m];
            if (m < writer_.options.tile_sizes.size()) member.size = writer_.options.tile_sizes[m];
            const Expr& shown = member.row.at(deepest().id);
            sides.push_back(fmt::format("{} along `{}`", member.size, to_string(shown)));
            member.tiles = writer_.fresh_index(
                find_all(shown, Op::Var).empty() ? "tile" : own_iterator(m)->name.str() + "_tile");
            work_.add_tiles(member.row, member.size, member.tiles);
        }
        std::erase_if(products_, [&](const TiledProduct& product) {
            return band_[product.column].size > largest_product_tile ||
                   (product.step && band_[*product.step].size > largest_product_tile);
        });
        writer_.gain(fmt::format("{}: tiles of {}.", labels_of(work_), fmt::join(sides, " by ")));
        work_.is_large = test.var;
        return Block{{test, tile_loops()}};
    }

private:
    const Piece& deepest() const {
        return *std::ranges::max_element(work_.pieces, {},
                                         [](const Piece& piece) { return piece.free.size(); });
    }

    double tile_bytes() const { return tile_cache_share * machine_.second_cache_bytes(); }

    /// The innermost iterator that a member moves with.
    Expr own_iterator(size_t m) const {
        const Expr& value = band_[m].row.at(deepest().id);
        const std::vector<Expr>& free = deepest().free;
        const auto found = std::find_if(free.rbegin(), free.rend(),
                                        [&](const Expr& e) { return uses(value, e->name); });
        return found == free.rend() ? free.front() : *found;
    }

    void find_band() {
        const auto add = [&](Row row) {
            const Carried carried = work_.carried_by(row);
            if (!carried.is_backward)
                band_.push_back({std::move(row), 1, {}, carried.is_parallel()});
            return !carried.is_backward;
        };
        if (work_.pieces.size() == 1 && std::ranges::all_of(deepest().free, [&](const Expr& e) {
                return add(work_.row_of(e));
            }))
            return;
        band_.clear();
        std::vector<InstanceSet> statements;
        std::map<size_t, size_t> places;
        for (const Piece& piece : work_.pieces) {
            places[piece.id] = statements.size();
            statements.push_back({piece.assignment.iterators, piece.assignment.domain});
        }
        std::vector<Precedence> precedences;
        for (const NestLink& link : work_.links) {
            if (!link.commutes)
                precedences.push_back({places[link.from], places[link.to], link.pairs});
        }
        const FoundBand found = find_outer_band(statements, precedences, band_search_seconds);
        if (found.ran_out_of_time)
            writer_.remark(fmt::format("{}: isl found no band within {} s, so they are not tiled.",
                                       labels_of(work_), band_search_seconds));
        for (const std::vector<Expr>& values : found.rows) {
            Row row;
            for (const auto& [id, place] : places) row[id] = values[place];
            add(std::move(row));
        }
    }

    void find_products() {
        for (const Piece& piece : work_.pieces) {
            const std::optional<ProductRoles> roles = as_product(work_, piece, machine_);
            if (!roles) continue;
            const auto member_of = [&](const Expr& iterator) -> std::optional<size_t> {
                const auto found = std::ranges::find_if(band_, [&](const Member& member) {
                    const auto is_free = [&](const Expr& e) {
                        return e != iterator && uses(member.row.at(piece.id), e->name);
                    };
                    return uses(member.row.at(piece.id), iterator->name) &&
                           std::ranges::none_of(piece.free, is_free);
                });
                return found == band_.end() ? std::nullopt
                                            : std::optional<size_t>(found - band_.begin());
            };
            const auto column = member_of(roles->column);
            const auto row = member_of(roles->row);
            if (!column || !row) continue;
            products_.push_back({piece.id, *roles, *column, member_of(roles->step)});
            if (products_.size() == 1) row_member_ = *row;
        }
    }

    void size_for_products() {
        const TiledProduct& first = products_.front();
        const Piece& piece = *std::ranges::find(work_.pieces, first.id, &Piece::id);
        const bool is_free = std::ranges::all_of(work_.links, &NestLink::combines) &&
                             where_not_a_product(piece, first.roles, {}).is_empty();
        const int side =
            std::max(bound_strips * first.roles.rows / first.roles.lanes, 1) * first.roles.lanes;
        const double panel_bytes =
            free_steps * first.roles.lanes * piece.assignment.target->type.bytes();
        const int panels = std::clamp(static_cast<int>(tile_bytes() / panel_bytes), 1, free_panels);
        steps_ = is_free ? free_steps : side;
        band_[first.column].size =
            is_free ? std::min(panels * first.roles.lanes, largest_product_tile) : side;
        band_[row_member_].size = is_free ? free_strips * first.roles.rows : side;
        if (first.step) band_[*first.step].size = steps_;
    }

    /// A step of a tile should stay in the cache for the next.
    void size_for_stencil() {
        std::map<Symbol, Expr> arrays;
        for (const Piece& piece : work_.pieces) {
            for (const Expr& e : piece.assignment.accesses()) arrays[e->name] = e;
        }
        double bytes = 0;
        for (const Expr& one : std::views::values(arrays))
            bytes += one->args.size() + 1 >= band_.size() ? one->type.bytes() : 0;
        double points = tile_bytes() / std::max(bytes, 1.0);
        // Loops that are not in the band run whole.
        for (size_t m = band_.size(); m < deepest().free.size(); ++m) points /= many_trips;
        const Expr& target = deepest().assignment.target;
        std::vector<size_t> across;
        for (size_t m = 1; m < band_.size(); ++m) {
            if (!is_dense_along(target, own_iterator(m))) {
                across.push_back(m);
                continue;
            }
            const double share = band_.size() == 2 ? 2 : band_.size() == 3 ? 1 : 0.5;
            const double row =
                std::max(std::min(points, share * stencil_row_bytes / target->type.bytes()),
                         shortest_stencil_row);
            band_[m].size = static_cast<int>(std::bit_floor(static_cast<unsigned>(row)));
            points /= std::min<double>(band_[m].size,
                                       expected_trips(work_, work_.row_of(own_iterator(m))));
        }
        const auto sides = static_cast<double>(std::max<size_t>(across.size(), 1));
        const int side =
            std::max(static_cast<int>(std::pow(points, 1.0 / sides)), shortest_stencil_side);
        for (const size_t m : across) band_[m].size = side;
        band_.front().size = across.empty()
                                 ? one_row_time_steps
                                 : std::clamp(side / 2, fewest_time_steps, most_time_steps);
    }

    /// Nothing is read again later, so tiles serve only to make wavefronts.
    void size_for_recurrence() {
        const Expr& target = deepest().assignment.target;
        for (size_t m = 0; m < band_.size(); ++m) {
            band_[m].size = is_dense_along(target, own_iterator(m)) ? recurrence_row
                            : band_.size() == 2                     ? recurrence_rows
                                                                    : recurrence_rows / 4;
        }
    }

    Stmt tile_loops() {
        std::vector<size_t> order;
        const auto is_step = [&](size_t m) {
            return !products_.empty() && products_.front().step == m;
        };
        for (const int pass : {0, 1, 2}) {
            for (size_t m = 0; m < band_.size(); ++m) {
                if ((band_[m].is_parallel ? 0 : is_step(m) ? 2 : 1) == pass) order.push_back(m);
            }
        }
        // Without a parallel member, tiles on a diagonal of two members run at once. Those are the
        // outer two of space, or of a product's result.
        std::optional<size_t> wave;
        if (!band_[order.front()].is_parallel && !work_.is_in_parallel && machine_.cores > 1)
            wave = products_.empty() && order.size() > 2 ? 1 : 0;
        return nest(work_, order, 0, wave);
    }

    Stmt nest(const NestWork& work, const std::vector<size_t>& order, size_t at,
              std::optional<size_t> wave) {
        if (at == order.size()) return tile(work);
        const Member& member = band_[order[at]];
        const auto own_loop = [&](const NestWork& outer) {
            // The band ignores sums that commute, so two tiles of a wave may add into one element.
            const bool is_wave =
                wave == at && outer.carried_by(outer.row_of(member.tiles)).is_parallel();
            if (is_wave)
                writer_.gain(
                    fmt::format("{}: tiles run in parallel along wavefronts.", labels_of(work_)));
            const bool is_parallel = is_wave || (machine_.cores > 1 && member.is_parallel &&
                                                 at < 2 && !work_.is_in_parallel);
            return writer_.loop(
                outer, member.tiles, is_parallel ? LoopKind::parallel : LoopKind::serial,
                [&](const NestWork& inner) { return nest(inner, order, at + 1, wave); });
        };
        if (wave != at) return own_loop(work);
        return writer_.loop(work, work.row_of(member.tiles + band_[order[at + 1]].tiles), {"wave"},
                            own_loop);
    }

    Stmt tile(NestWork work) {
        Block block;
        for (const TiledProduct& product : products_) {
            if (std::ranges::count(work.pieces, product.id, &Piece::id) != 0)
                block.stmts.push_back(take_product(work, product));
        }
        if (!work.pieces.empty()) block.stmts.push_back(points_(work));
        return block;
    }

    /// Runs first the blocks of steps that nothing in the tile must precede, and leaves the rest.
    Stmt take_product(NestWork& work, const TiledProduct& product) {
        const ProductRoles& roles = product.roles;
        NestWork whole = work;
        std::vector<Expr> blocks;
        if (!product.step) {
            Row row = whole.row_of(index_constant(0));
            row[product.id] = roles.step;
            whole.add_tiles(
                row, steps_,
                blocks.emplace_back(writer_.fresh_index(roles.step->name.str() + "_tile")));
        }
        Piece& piece = *std::ranges::find(whole.pieces, product.id, &Piece::id);
        std::vector<Expr> within = piece.assignment.iterators;
        if (!blocks.empty()) within.pop_back();
        IntegerSet blocked = where_not_a_product(piece, roles, blocks);
        for (const NestLink& link : whole.links) {
            // A register tile takes its steps in order.
            const bool is_kept =
                link.combines && link.from == link.to && product.step && piece.free.size() == 3;
            if (link.to != product.id || link.commutes || is_kept) continue;
            const Piece& source = *std::ranges::find(whole.pieces, link.from, &Piece::id);
            blocked = blocked | link.pairs.without(source.assignment.iterators)
                                    .without(primed(within))
                                    .renamed(primed(blocks), blocks);
        }
        const IntegerSet present = piece.assignment.domain.without(within) & whole.known;
        if (present.is_within(blocked)) return {};
        const Expr is_blocked =
            (present & blocked).is_empty() ? truth(false) : blocked.condition(present);
        writer_.gain(
            fmt::format("{}: a contraction, with register tiles of {} by {} and packed operands.",
                        piece.assignment.label, roles.lanes, roles.rows));

        NestWork own = whole.only({product.id});
        own.links.clear();
        std::vector<Expr> outer = blocks;
        std::ranges::copy_if(piece.free, std::back_inserter(outer), [&](const Expr& e) {
            return e != roles.column && e != roles.row && e != roles.step;
        });
        own.pieces.front().guard = is_blocked;
        const Stmt kernel = around_product(own, outer, product);
        if (is_blocked == truth(false)) {
            std::erase_if(work.pieces, [&](const Piece& one) { return one.id == product.id; });
            std::erase_if(work.links, [&](const NestLink& link) {
                return link.from == product.id || link.to == product.id;
            });
        } else {
            piece.guard = is_blocked;
            piece.free.insert(std::ranges::find(piece.free, roles.step), blocks.begin(),
                              blocks.end());
            work = std::move(whole);
        }
        return kernel;
    }

    Stmt around_product(const NestWork& work, std::span<const Expr> outer,
                        const TiledProduct& product) {
        if (!outer.empty()) {
            return writer_.loop(work, outer.front(), LoopKind::serial, [&](const NestWork& inner) {
                return around_product(inner, outer.subspan(1), product);
            });
        }
        const Piece& piece = work.pieces.front();
        const Expr is_blocked = NestWriter::settled(work, piece)(piece.guard);
        return branch(build(Op::Not, Bool(), {is_blocked}),
                      write_product(writer_, work, product.roles, band_[product.column].size,
                                    product.step ? band_[*product.step].size : steps_));
    }

    NestWriter& writer_;
    const Machine& machine_;
    NestWork work_;
    const NestWriter::Inner& points_;
    std::vector<Member> band_;
    std::vector<TiledProduct> products_;
    size_t row_member_ = 0;
    int steps_ = 1;
};

}  // namespace

bool has_product(const NestWork& work, const Machine& machine) {
    return std::ranges::any_of(work.pieces, [&](const Piece& piece) {
        return as_product(work, piece, machine).has_value();
    });
}

bool repeats_in_time(const NestWork& work) {
    const std::vector<Expr> common = work.common();
    if (common.empty()) return false;
    size_t widest = 0;
    bool repeats = false;
    for (const Piece& piece : work.pieces) {
        for (const Expr& e : piece.assignment.accesses()) {
            const auto moves = [&](const Expr& iterator) { return uses(e, iterator->name); };
            const size_t rank = std::ranges::count_if(piece.free, moves);
            if (rank > widest) repeats = true;
            widest = std::max(widest, rank);
            if (rank == widest) repeats &= !moves(common.front());
        }
    }
    return repeats && work.carried_by(work.row_of(common.front())).orders;
}

bool is_one_recurrence(const NestWork& work) {
    const std::vector<Expr> common = work.common();
    const auto is_inside = [&](const Piece& piece) { return piece.free.size() == common.size(); };
    const auto moves_target = [&](const Expr& loop) {
        return uses(work.pieces.front().assignment.target, loop->name);
    };
    if (common.size() < 2 || !std::ranges::all_of(work.pieces, is_inside) ||
        !std::ranges::all_of(common, moves_target))
        return false;
    if (pivot_of(work, common.front())) return false;
    // No loop may be free to run innermost either.
    return std::ranges::all_of(common, [&](const Expr& loop) {
        return std::ranges::any_of(work.links, [&](const NestLink& link) {
            IntegerSet pairs = link.pairs & less(loop, primed(loop));
            for (const Expr& other : common) {
                if (other != loop) pairs = pairs & equal(other, primed(other));
            }
            return !link.commutes && !pairs.is_empty();
        });
    });
}

Stmt tile_band(NestWriter& writer, const NestWork& work, const NestWriter::Inner& points) {
    return BandTiler(writer, work, points).run();
}

}  // namespace tilewright::core
