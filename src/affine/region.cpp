#include "affine/region.h"

#include "affine/expand_temporaries.h"
#include "affine/order_loops.h"
#include "affine/short_loops.h"
#include "affine/strides.h"
#include "ir/walk.h"

namespace tilewright::core {
namespace {

/// Less work than this is over before a thread could start.
constexpr double least_region_work = 4096;

void reserve_names_of(const AffineRegion& region, NameSupply& names) {
    names.reserve(thread_count_variable()->name);
    for (const Expr& parameter : region.parameters) names.reserve(parameter->name);
    for (const RegionArray& array : region.arrays) names.reserve(array.name);
    for_each_node(region.body, [&](const Expr& e) { names.reserve(e->name); });
    for_each_stmt(region.body, [&](const Stmt& stmt) {
        if (const auto* loop = stmt.as<For>()) names.reserve(loop->var->name);
    });
}

double expected_instances(const NestWork& work) {
    double total = 0;
    for (const Piece& piece : work.pieces) {
        double points = 1;
        for (const Expr& iterator : piece.free) {
            points *= most_trips(work.only({piece.id}), {{piece.id, iterator}})
                          .value_or(least_region_work);
        }
        total += points;
    }
    return total;
}

void schedule_into(ScheduledRegion& result, AffineRegion region, const RegionOptions& options,
                   NameSupply& names) {
    const IslSession session;
    reserve_names_of(region, names);
    region.body = without_short_sums(region.body);
    std::vector<Assignment> assignments = assignments_of(region);
    std::vector<Realize> storage = expand_temporaries(assignments, region, names, result.decisions);
    const NestWork work = whole_work(assignments, options.is_strict);
    result.dependences = describe_links(work);
    if (expected_instances(work) < least_region_work) {
        result.decisions = {"It stays as written, since it has too little to do."};
        return;
    }
    NestWriter writer(options, names, result);
    const Stmt loops = order_loops(writer, work);
    if (!writer.has_gains()) {
        result.decisions = {"It stays as written, since no other order would be faster."};
        return;
    }
    Block block;
    block.stmts.insert(block.stmts.end(), storage.begin(), storage.end());
    block.stmts.insert(block.stmts.end(), writer.storage().begin(), writer.storage().end());
    block.stmts.push_back(loops);
    result.body = block;
    result.accesses = access_count(work);
}

}  // namespace

Expr thread_count_variable() {
    return variable(Symbol("tw_threads"), index_type, {1, 1 << 16});
}

ScheduledRegion schedule_region(const AffineRegion& region, const RegionOptions& options,
                                NameSupply& names) {
    ScheduledRegion result;
    try {
        schedule_into(result, region, options, names);
    } catch (const IslSession::OutOfBudget&) {
        result = {{}, {}, {"It stays as written, since its analysis passed isl's budget."}};
    }
    return result;
}

}  // namespace tilewright::core
