#include "lower/packing.h"

#include <ranges>

#include "ir/prove.h"
#include "ir/simplify.h"
#include "ir/solve.h"
#include "lower/copy_nest.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr int64_t most_packed_elements = 1 << 24;
/// Larger copies leave the stack to accumulators, which must be there to become registers.
constexpr int64_t most_stacked_bytes = 4096;

/// What reads that are a constant distance apart have in common.
Expr origin_of(const Expr& read) {
    std::vector<Expr> coordinates;
    coordinates.reserve(read->args.size());
    for (const Expr& coordinate : read->args)
        coordinates.push_back(Affine{affine(coordinate).terms}.expr());
    return with_args(read, std::move(coordinates));
}

bool box_uses(const Box& box, const Expr& var) {
    return std::ranges::any_of(box, [&](const Interval& side) {
        return uses(side.lo, var->name) || uses(side.hi, var->name);
    });
}

/// The coordinates that tell the iterations of hoisted loops apart.
void add_iterations(const std::vector<Enclosing>& loops, std::vector<Expr>& coordinates) {
    for (const Enclosing& loop : std::views::reverse(loops))
        coordinates.push_back(loop.var - loop.bounds.lo);
}

void map_values(Definition& definition, const std::function<Expr(const Expr&)>& map) {
    std::vector<Expr> values = components(definition.value);
    for (Expr& value : values) value = map(value);
    definition.value = tuple(std::move(values));
    if (definition.filter) definition.filter = map(definition.filter);
    for (Expr& coordinate : definition.coordinates) coordinate = map(coordinate);
}

std::string inlined_reduction(Symbol stage) {
    return fmt::format("`{0}` is a reduction that is inlined\n  add {0}.compute_root()", stage);
}

}  // namespace

Packer::Packer(PackSite site, Host& host, const Box& needed, Staging& staging, Lowering& lowering)
    : site_(std::move(site)),
      staging_(staging),
      lowering_(lowering),
      array_(lowering.graph[site_.entry.array]),
      stage_(host.stage),
      label_(lowering.graph[host.stage].label(host.definition)) {
    const StageGraph& graph = lowering.graph;
    Definition definition = host.staged ? *host.staged : graph[stage_].definition(host.definition);
    StorageNames kept(graph.size());
    for (int id = 0; id < graph.size(); ++id) kept[id] = graph[id].name();
    for (const int id : site_.entry.through) kept[id] = {};
    Inliner expose(graph, kept, stage_);

    std::vector<Expr> origins;
    std::unordered_map<Expr, std::vector<Expr>> groups;
    ExprSet seen;
    Symbol out_of_reach;
    map_values(definition, [&](const Expr& value) {
        Expr exposed = expose(value);
        for_each_node(exposed, seen, [&](const Expr& e) {
            if (expose.reduction(e) != nullptr) out_of_reach = e->name;
            if (e->op != Op::Call || e->name != array_.name()) return;
            if (!groups.contains(origin_of(e))) origins.push_back(origin_of(e));
            groups[origin_of(e)].push_back(e);
        });
        return exposed;
    });
    if (origins.empty() && !out_of_reach.empty()) refuse(inlined_reduction(out_of_reach));
    if (origins.empty()) {
        lowering.note({label_, array_.name(),
                       "No copy is made: its reads are unused, or another copy serves them.",
                       index_constant(0)});
    }
    ExprMap packed;
    for (const Expr& origin : origins) {
        const Copy& copy = copies_.emplace_back(add_copy(groups[origin], host, needed));
        for (const Expr& read : groups[origin]) {
            std::vector<Expr> coordinates = read->args;
            for (size_t d = 0; d < coordinates.size(); ++d)
                coordinates[d] = coordinates[d] - copy.first[d];
            add_iterations(copy.loops, coordinates);
            packed[read] = element(read->type, copy.name, 0, std::move(coordinates));
        }
    }
    Rewriter redirect([&](const Expr& e, std::vector<Expr> args) {
        return packed.contains(e) ? packed.at(e) : with_args(e, std::move(args));
    });
    map_values(definition, std::ref(redirect));
    host.staged = std::move(definition);
}

void Packer::refuse(std::string_view reason) const {
    std::string place;
    for (const Enclosing& loop : site_.around) {
        if (loop.kind) place = fmt::format(" in the loop `{}` of `{}`", loop.loop, loop.stage);
    }
    fail(site_.entry.where, "cannot pack `{}` for `{}`{}: {}", array_.name(), label_, place,
         reason);
}

Packer::Copy Packer::add_copy(const std::vector<Expr>& reads, const Host& host, const Box& needed) {
    IntervalAnalysis bound = lowering_.graph.intervals(
        lowering_.graph[stage_].definition(host.definition), host.domain.remaining());
    PackedCopy packed;
    std::vector<Expr> first;
    int64_t room = most_packed_elements;
    for (size_t d = 0; d < needed.size(); ++d) {
        const Symbol axis = array_.array->axes[d];
        if (reads.front()[d]->reads_memory)
            refuse(fmt::format("its coordinate `{}` depends on data", axis));
        Interval side = bound(reads.front()[d]);
        for (const Expr& read : reads) side = hull(side, bound(read[d]));
        const auto size = largest_extent(side.lo, side.hi, room);
        if (!size) {
            refuse(
                fmt::format("an iteration reads {} of it along `{}`\n"
                            "  split the loop that moves along `{}` by a constant, or pack further "
                            "in and hoist",
                            largest_extent(side.lo, side.hi, INT32_MAX / 2)
                                ? fmt::format("more than {} elements", most_packed_elements)
                                : "no constant number of elements",
                            axis, axis));
        }
        room /= *size;
        // Conditions and clamps may keep the reads within less.
        packed.tile.push_back({max(side.lo, needed[d].lo), min(side.hi, needed[d].hi)});
        packed.sizes.push_back(*size);
        packed.is_padded.push_back(false);
        first.push_back(packed.tile.back().lo);
    }
    Copy copy{lowering_.names.fresh(array_.name().str() + ".packed"),
              with_args(reads.front(), std::move(first)), loops_moving(packed.tile)};
    staging_.copies[copy.name] = std::move(packed);
    return copy;
}

std::vector<Enclosing> Packer::loops_moving(const Box& tile) const {
    Box moved = tile;
    std::vector<Enclosing> loops;
    const auto crossed = site_.around.subspan(site_.first_crossed);
    for (auto loop = crossed.rbegin(); loop != crossed.rend(); ++loop) {
        if (!box_uses(moved, loop->var)) continue;
        if (!loop->kind) {
            const auto outer = std::find_if(
                loop, crossed.rend(), [](const Enclosing& one) { return one.kind.has_value(); });
            fail(site_.entry.hoist_where,
                 "cannot hoist `{}` out of {}: `{}` slides there, so what an iteration reads "
                 "depends on the one before\n  hoist it less far, or store `{}` where it is "
                 "computed",
                 array_.name(),
                 outer == crossed.rend()
                     ? "its loops"
                     : fmt::format("the loop `{}` of `{}`", outer->loop, outer->stage),
                 loop->stage, loop->stage);
        }
        moved.push_back(loop->bounds);
        loops.insert(loops.begin(), {loop->var, loop->bounds, loop->kind, loop->stage, loop->loop});
    }
    return loops;
}

Realize Packer::storage_of(const Copy& copy) const {
    const std::vector<int64_t>& sizes = staging_.copies.at(copy.name).sizes;
    Realize storage{copy.name, {copy.first->type}, {}, site_.entry.order};
    for (const int64_t size : sizes)
        storage.box.push_back({index_constant(0), index_constant(size - 1)});
    for (const Enclosing& loop : std::views::reverse(copy.loops)) {
        storage.order.push_back(static_cast<int>(storage.box.size()));
        storage.box.push_back(loop.bounds);
    }
    storage.box = largest_box(storage.box, copy.loops);
    storage.may_be_empty = true;
    // Rows follow each other with no gaps.
    if (!storage.order.empty()) storage.multiples[storage.order.front()] = index_constant(1);
    Wide bytes = copy.first->type.bytes();
    for (const Interval& side : storage.box)
        bytes = std::min<Wide>(bytes * side.extent()->range.hi, INT32_MAX);
    if (bytes > most_stacked_bytes) storage.memory = MemoryType::Heap;
    storage.status = lowering_.status(
        {Failure::out_of_memory,
         fmt::format(
             "out of memory: the packed copy of `{}` needs {{i}} bytes\n  hoist it less far",
             escaped(array_.name().str())),
         site_.entry.where});
    return storage;
}

/// Those that can be tested where the copy is made. A loop that is left behind must still run.
std::vector<Expr> Packer::conditions_of(const Copy& copy) const {
    std::vector<Expr> conditions = site_.conditions;
    std::vector<Symbol> absent;
    for (const Enclosing& loop : site_.around.subspan(site_.first_crossed)) {
        if (std::ranges::count(copy.loops, loop.var, &Enclosing::var) != 0) continue;
        absent.push_back(loop.var->name);
        if (loop.kind) conditions.push_back(at_most(loop.bounds.lo, loop.bounds.hi));
    }
    std::erase_if(conditions, [&](const Expr& condition) {
        return std::ranges::any_of(absent, [&](Symbol var) { return uses(condition, var); });
    });
    return conditions;
}

std::optional<int> Packer::dense_dimension(const Expr& read) const {
    if (site_.innermost.contains(read->name)) return site_.innermost.at(read->name);
    const std::vector<ExternalBuffer>& buffers = lowering_.program.buffers;
    const size_t buffer =
        std::ranges::find(buffers, read->name, &ExternalBuffer::name) - buffers.begin();
    for (int d = 0; buffer < buffers.size() && d < std::ssize(read->args); ++d) {
        const Expr stride = input_shape(Op::InputStride, read->name, d);
        if (lowering_.options.known_stride(buffer, d) == 1 ||
            as_int(lowering_.graph.constrained(stride)) == 1)
            return d;
    }
    return std::nullopt;
}

Stmt Packer::fill(const Copy& copy) const {
    const PackedCopy& packed = staging_.copies.at(copy.name);
    CopyPlan plan;
    for (const Enclosing& loop : copy.loops) {
        plan.outer.push_back({loop.var,
                              loop.bounds.lo,
                              loop.bounds.hi,
                              {},
                              loop.kind == LoopKind::parallel ? *loop.kind : LoopKind::serial});
    }
    std::vector<Expr> to(packed.tile.size(), index_constant(0));
    std::vector<Expr> from = copy.first->args;
    std::vector<Expr> inside;
    for (const int d : std::views::reverse(site_.entry.order)) {
        const Interval& side = packed.tile[d];
        const int size = static_cast<int>(packed.sizes[d]);
        if (size == 1 || packed.is_padded[d]) plan.guards.push_back(side.lo - side.hi);
        if (size == 1) continue;
        to[d] = lowering_.fresh_index(fmt::format("{}.{}", copy.name, array_.array->axes[d]),
                                      {0, size - 1});
        const Expr last =
            packed.is_padded[d] ? index_constant(size - 1) : min(side.hi - side.lo, size - 1);
        plan.tile.push_back({to[d], index_constant(0), last, {}, LoopKind::serial, size});
        from[d] = side.lo + to[d];
        if (!packed.is_padded[d]) continue;
        inside.push_back(at_most(from[d], side.hi));
        from[d] = min(from[d], side.hi);
    }
    Inliner inline_all(lowering_.graph, site_.storage, stage_);
    const Type type = copy.first->type;
    Expr value = inline_all(with_args(copy.first, std::move(from)));
    for (const Expr& read : find_all(value, Op::Call)) {
        if (inline_all.reduction(read) != nullptr) refuse(inlined_reduction(read->name));
    }
    for (const Expr& read : find_all(value, Op::Call)) {
        if (plan.dense) break;
        plan.dense_dimension = dense_dimension(read);
        if (plan.dense_dimension) plan.dense = read[*plan.dense_dimension];
    }
    if (!inside.empty()) {
        value = select(all_of(inside), make(Op::Likely, type, {value}),
                       packed.fill ? packed.fill : int_constant(type, 0));
    }
    add_iterations(copy.loops, to);
    plan.store = {element(type, copy.name, 0, std::move(to)), value};

    std::vector<Expr> fixed;
    for (const Expr& condition : conditions_of(copy)) {
        const auto moves = [&](const Enclosing& loop) { return uses(condition, loop.var->name); };
        if (std::ranges::none_of(copy.loops, moves)) {
            fixed.push_back(condition);
        } else {
            plan.guards.push_back(excess_of(condition));
        }
    }
    Stmt loops = build_copy(std::move(plan), lowering_);
    for (const Expr& condition : std::views::reverse(fixed)) loops = branch(condition, loops);
    return loops;
}

void Packer::describe(const Copy& copy, const Realize& storage) const {
    const PackedCopy& packed = staging_.copies.at(copy.name);
    std::vector<std::string> sides;
    for (const int d : site_.entry.order) {
        if (packed.sizes[d] > 1)
            sides.push_back(fmt::format("{} along `{}`", packed.sizes[d], array_.array->axes[d]));
    }
    std::string text = sides.empty() ? "Each tile is one element"
                                     : fmt::format("Each tile holds {}", fmt::join(sides, " by "));
    if (std::ranges::count(packed.is_padded, true) != 0) {
        text +=
            ", padded with " +
            (packed.fill ? packed.fill : int_constant(copy.first->type, 0))->value().to_string();
    }
    std::vector<std::string> moving;
    std::vector<std::string> shared;
    for (const Enclosing& loop : site_.around.subspan(site_.first_crossed)) {
        const bool moves = std::ranges::count(copy.loops, loop.var, &Enclosing::var) != 0;
        const bool is_own = loop.stage == lowering_.graph[stage_].name();
        if (loop.kind)
            (moves ? moving : shared)
                .push_back(is_own ? fmt::format("`{}`", loop.loop)
                                  : fmt::format("`{}.{}`", loop.stage, loop.loop));
    }
    text += '.';
    if (!moving.empty())
        text += fmt::format(" There is one for each iteration of {}.", fmt::join(moving, ", "));
    if (!shared.empty())
        text += fmt::format(" All iterations of {} share them.", fmt::join(shared, ", "));
    Expr bytes = index_constant(copy.first->type.bytes());
    for (const Interval& side : largest_box(storage.box, site_.around.first(site_.first_crossed)))
        bytes = bytes * max(side.extent(), 0);
    lowering_.note({label_, array_.name(), text, bytes, copy.name});
}

std::vector<Stmt> Packer::copies() const {
    std::vector<Stmt> stmts;
    for (const Copy& copy : copies_) {
        const Realize storage = storage_of(copy);
        const Stmt loops = fill(copy);
        describe(copy, storage);
        stmts.emplace_back(storage);
        stmts.push_back(site_.entry.is_at_root ? Produce{copy.name, storage.box, {}, loops}
                                               : loops);
    }
    return stmts;
}

}  // namespace tilewright::core
