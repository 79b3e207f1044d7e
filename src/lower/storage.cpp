#include "lower/storage.h"

#include "ir/prove.h"
#include "ir/simplify.h"
#include "polyhedral/example.h"
#include "program/bounds.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Two iterations of `around[at]` whose boxes meet, in words, unless there are provably none.
std::optional<std::string> find_overlap(const std::vector<Enclosing>& around, size_t at,
                                        const Box& box, Symbol stage, Lowering& lowering) {
    ExprMap others;
    for (const Enclosing& loop : std::span(around).subspan(at)) {
        others[loop.var] = lowering.fresh_index(loop.var->name.str(), loop.var->range);
    }
    Rewriter other = substitution(others);
    const Expr& first = around[at].var;
    Expr both = truth(true);
    for (const Enclosing& loop : around)
        both = all_of({both, contains({loop.bounds}, {{loop.var, loop.var}})});
    std::vector<Expr> element;
    for (const Interval& side : box) {
        const Expr& coordinate = element.emplace_back(lowering.fresh_index("element"));
        both = all_of({both, contains({side}, {{coordinate, coordinate}})});
    }
    const auto example = find_example(all_of({less(first, others[first]), both, other(both)}));
    if (!example) return std::nullopt;
    if (example->empty()) return fmt::format("two iterations may write one element of `{}`", stage);
    Rewriter value = substitution(*example);
    std::vector<std::string> coordinates;
    coordinates.reserve(element.size());
    for (const Expr& coordinate : element) coordinates.push_back(to_string(value(coordinate)));
    return fmt::format(
        "iteration {0} = {1} would overwrite {3}({4}) while iteration {0} = {2} reads it",
        around[at].loop, to_string(value(others[first])), to_string(value(first)), stage,
        fmt::join(coordinates, ", "));
}

void check_unshared(const Storage::Entry& entry, const Box& box,
                    const std::vector<Enclosing>& around, Lowering& lowering) {
    const Symbol stage = lowering.graph[entry.stage].name();
    for (size_t at = around.size(); at-- > outermost_of(around, entry.claimed);) {
        if (around[at].kind != LoopKind::parallel) continue;
        const auto overlap = find_overlap(around, at, box, stage, lowering);
        if (!overlap) continue;
        fail(entry.where,
             "cannot store `{0}` outside the parallel loop `{2}` of `{1}`\n"
             "  {3}\n"
             "  try {0}.store_at({1}, {4})",
             stage, around[at].stage, around[at].loop, *overlap, around.back().loop);
    }
}

Stmt check_extent(const AxisSize& size, const Interval& needed, const GraphNode& node,
                  Lowering& lowering) {
    const char* what = size.kind == SizeAxis::fold_storage    ? "folded"
                       : size.kind == SizeAxis::bound_storage ? "limited, in storage,"
                                                              : "bounded";
    const std::string message = fmt::format(
        "`{}` of `{}` is {} to {{i}} coordinates, but {{i}} are needed at once ({{i}}..{{i}})\n"
        "  give it a larger size, or compute it further in",
        escaped(node.array->axes[size.dimension].str()), escaped(node.name().str()), what);
    const Expr fits =
        provably_le(needed.extent(), size.size) ? truth(true) : at_most(needed.extent(), size.size);
    return lowering.check(fits, {Failure::bound_broken, message, size.where},
                          {size.size, needed.extent(), needed.lo, needed.hi});
}

}  // namespace

size_t outermost_of(const std::vector<Enclosing>& around, size_t count) {
    size_t at = around.size();
    while (count > 0) count -= around[--at].kind ? 1 : 0;
    return at;
}

Box largest_box(Box box, std::span<const Enclosing> crossed) {
    IntervalAnalysis::Scope scope;
    for (const Enclosing& loop : crossed) {
        IntervalAnalysis bound(scope);
        scope.emplace(loop.var, Interval{bound(loop.bounds.lo).lo, bound(loop.bounds.hi).hi});
    }
    IntervalAnalysis bound(std::move(scope));
    for (Interval& side : box) {
        const auto most = largest_extent(side.lo, side.hi, INT32_MAX / 2);
        const Expr extent = bound(side.extent()).hi;
        side = {index_constant(0), (most ? min(extent, *most) : extent) - 1};
    }
    return box;
}

Realize add_storage(const Storage::Entry& entry, Symbol name, const Box& region, bool may_be_empty,
                    std::vector<Enclosing>& around, Lowering& lowering, std::vector<Stmt>& stmts) {
    const GraphNode& node = lowering.graph[entry.stage];
    Realize realize{name, node.stage->types(), cover(lowering.graph, entry.stage, region).storage(),
                    entry.order};
    check_unshared(entry, realize.box, around, lowering);
    realize.memory = entry.memory;
    realize.may_be_empty = may_be_empty;
    realize.status = lowering.status({Failure::out_of_memory,
                                      fmt::format("out of memory: `{}` needs {{i}} bytes of "
                                                  "scratch\n  compute it in tiles, with compute_at",
                                                  escaped(node.name().str())),
                                      node.where});
    for (const AxisSize& size : entry.sizes) {
        Interval& side = realize.box[size.dimension];
        if (size.kind == SizeAxis::fold_storage) realize.rings[size.dimension] = size.size;
        if (size.kind == SizeAxis::align_storage) realize.multiples[size.dimension] = size.size;
        if (size.kind != SizeAxis::bound_storage) continue;
        stmts.push_back(check_extent(size, side, node, lowering));
        side.hi = side.lo + size.size - 1;
    }
    if (entry.hoisted > 0) {
        const size_t at = outermost_of(around, entry.hoisted);
        Realize reserve = realize;
        reserve.box = largest_box(realize.box, std::span(around).subspan(at));
        reserve.role = Realize::reserve;
        reserve.may_be_empty = true;
        around[at].before.emplace_back(std::move(reserve));
        realize.role = Realize::view;
    }
    return realize;
}

GrowableStorage growable(const Storage::Entry& entry, const GraphNode& node, const Box& box) {
    GrowableStorage storage{box, {}};
    for (int d = 0; d < std::ssize(box) && entry.hoisted == 0; ++d) {
        const auto fixes_size = [&](const AxisSize& size) {
            return size.dimension == d && size.kind != SizeAxis::bound_extent;
        };
        if (node.is_pure(d) && node.value->op != Op::Undef &&
            std::ranges::none_of(entry.sizes, fixes_size))
            storage.multiples[d] = 1;
    }
    return storage;
}

Box with_bounded_extents(const std::vector<AxisSize>& sizes, Box region) {
    for (const AxisSize& size : sizes) {
        Interval& side = region[size.dimension];
        if (size.kind == SizeAxis::bound_extent) side.hi = min(side.hi, side.lo + size.size - 1);
    }
    return region;
}

Stmt check_sizes(const Compute::Entry& entry, const Box& region, Lowering& lowering) {
    const GraphNode& node = lowering.graph[entry.stage];
    Block block;
    for (const AxisSize& size : entry.sizes) {
        if (size.kind == SizeAxis::bound_extent) {
            block.stmts.push_back(check_extent(size, region[size.dimension], node, lowering));
        } else if (size.kind == SizeAxis::fold_storage && !node.is_output()) {
            const Box touched = cover(lowering.graph, entry.stage, region).storage();
            block.stmts.push_back(check_extent(size, touched[size.dimension], node, lowering));
        }
    }
    return block.stmts.empty() ? Stmt() : block;
}

void align_tiles(const std::vector<AxisSize>& sizes, const Definition& definition, Domain& domain) {
    for (const AxisSize& size : sizes) {
        const std::optional<int> axis = definition.pure_axes[size.dimension];
        if (!axis || (size.kind != SizeAxis::align_bounds && size.kind != SizeAxis::align_extent))
            continue;
        const Interval side = domain.bounds(*axis);
        const Expr origin = size.kind == SizeAxis::align_bounds ? size.remainder : side.lo;
        const auto block_of = [&](const Expr& x) {
            return (((x - origin) / size.size) * size.size) + origin;
        };
        domain.widen(*axis, {block_of(side.lo), block_of(side.hi) + size.size - 1});
    }
}

}  // namespace tilewright::core
