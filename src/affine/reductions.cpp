#include "affine/reductions.h"

#include "ir/accumulation.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// Enough to hide the latency of an addition behind the loads.
constexpr int partial_vectors = 4;

/// Copies of an array, with the elements that some pieces combine into.
struct ThreadCopies {
    Expr element;
    Op merge = Op::Add;
    IntegerSet places{truth(false)};
    Symbol name = {};
};

}  // namespace

Stmt reduce_in_lanes(NestWriter& writer, const NestWork& work, const Expr& iterator, int lanes) {
    NestWork own = work;
    Piece& piece = own.pieces.front();
    const Combination step = *piece.combination;
    const Type type = step.term->type;
    piece.assignment.value = make(step.op, type, {piece.assignment.target, step.term});
    const auto widen = [&](const For& loop, const Store& store) -> Stmt {
        const int width = lanes * partial_vectors;
        const Expr vectors = writer.fresh_index("vectors");
        const Symbol name = writer.fresh_name("partial");
        const auto partial = [&](const Expr& place) { return element(type, name, 0, {place}); };
        const auto each_lane = [&](int count, const std::function<Stmt(const Expr&)>& body) {
            const Expr lane = variable(writer.fresh_name("lane"), index_type, {0, count - 1});
            return counted(lane, index_constant(count), body(lane), LoopKind::vector, count);
        };
        const auto add_runs = [&](int count, const Expr& first, const Expr& end) {
            const Expr run = writer.fresh_index("run");
            return For{run, first, end - 1, each_lane(count, [&](const Expr& lane) {
                           const Expr term = substitution(
                               {{loop.var, loop.min + (run * count) + lane}})(store.value[1]);
                           return Store{partial(lane), make(step.op, type, {partial(lane), term})};
                       })};
        };
        For total = each_lane(lanes, [&](const Expr& lane) {
            Expr sum = partial(lane);
            for (int first = lanes; first < width; first += lanes)
                sum = make(step.merge(), type, {sum, partial(lane + first)});
            return Store{store.target, make(step.merge(), type, {store.target, sum})};
        });
        total.iterations = Iterations::ordered;
        For rest = loop;
        rest.min = loop.min + (vectors * lanes);
        const Expr runs = vectors / partial_vectors;
        const Block most{{scratch(name, type, {width}),
                          each_lane(width,
                                    [&](const Expr& lane) {
                                        return Store{partial(lane),
                                                     identity_element(step.merge(), type)};
                                    }),
                          add_runs(width, index_constant(0), runs),
                          add_runs(lanes, runs * partial_vectors, vectors), total}};
        return Block{{Let{vectors, max(loop.max - loop.min + 1, 0) / lanes},
                      branch(less(0, vectors), most), rest}};
    };
    const std::function<Stmt(const Stmt&)> rewrite = [&](const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        if (loop == nullptr) return map_children(stmt, rewrite);
        const auto* store = loop->body.as<Store>();
        const bool is_plain =
            store != nullptr && store->value->op == step.op && store->value[0] == store->target;
        return is_plain ? widen(*loop, *store) : stmt;
    };
    writer.gain(fmt::format("{}: `{}` is summed in {} lanes.", labels_of(work), iterator->name,
                            lanes * partial_vectors));
    return rewrite(writer.loop(own, iterator, LoopKind::serial,
                               [&](const NestWork& one) { return writer.statement(one); }));
}

Stmt reduce_in_threads(NestWriter& writer, const NestWork& work, const Expr& iterator,
                       const NestWriter::Inner& inner) {
    std::map<Symbol, ThreadCopies> copies;
    for (const NestLink& link : work.links) {
        if (!link.pairs.is_within(IntegerSet(equal(iterator, primed(iterator)))))
            copies[link.array];
    }
    const Expr place = writer.fresh_index("element");
    for (const Piece& piece : work.pieces) {
        const Assignment& one = piece.assignment;
        const auto found = copies.find(one.target->name);
        for (const auto& [array, unused] : copies) {
            const bool is_summed = array == one.target->name && piece.combination;
            if (reads_array(is_summed ? piece.combination->term : one.value, array)) return {};
        }
        if (found == copies.end()) continue;
        ThreadCopies& copy = found->second;
        if (!piece.combination || one.target->args.size() > 1 ||
            (copy.element && copy.merge != piece.combination->merge()))
            return {};
        copy.element = one.target->args.empty() ? one.target : with_args(one.target, {place});
        copy.merge = piece.combination->merge();
        const Expr coordinate = one.target->args.empty() ? index_constant(0) : one.target[0];
        copy.places = copy.places | (one.domain & equal(place, coordinate)).without(one.iterators);
    }
    const Expr other = writer.fresh_index("thread");
    Block before;
    Block after;
    for (auto& [array, copy] : copies) {
        const Type type = copy.element->type;
        const IntegerSet::Span span = copy.places.span_of(place, {});
        const Interval& side = span.bounds;
        copy.name = writer.fresh_name(array.str() + "_partial");
        // A line to spare keeps the threads' sums apart.
        Realize storage{copy.name,
                        {type},
                        {{side.lo, side.hi + (cache_line_bytes / type.bytes())},
                         {index_constant(0), thread_count_variable() - 1}},
                        {0, 1}};
        storage.memory = MemoryType::Heap;
        storage.may_be_empty = true;
        storage.status = scratch_status;
        writer.add_storage(std::move(storage));
        const Expr partial = element(type, copy.name, 0, {place, other});
        const auto each = [&](const Stmt& body) {
            return counted(other, thread_count_variable(), For{place, side.lo, side.hi, body});
        };
        before.stmts.emplace_back(each(Store{partial, identity_element(copy.merge, type)}));
        after.stmts.emplace_back(
            each(only_if(copy.places.condition(span.implied),
                         Store{copy.element, make(copy.merge, type, {copy.element, partial})})));
    }

    NestWork apart = work;
    std::erase_if(apart.links, [&](const NestLink& link) { return copies.contains(link.array); });
    before.stmts.push_back(
        writer.shares(apart, iterator, 1, [&](const NestWork& share, const Expr& thread) {
            NestWork own = share;
            std::ranges::copy_if(work.links, std::back_inserter(own.links),
                                 [&](const NestLink& link) { return copies.contains(link.array); });
            for (Piece& piece : own.pieces) {
                Assignment& one = piece.assignment;
                if (!copies.contains(one.target->name)) continue;
                const Expr coordinate =
                    one.target->args.empty() ? index_constant(0) : one.target[0];
                one.target = element(one.target->type, copies.at(one.target->name).name, 0,
                                     {coordinate, thread});
                one.value = make(piece.combination->op, one.target->type,
                                 {one.target, piece.combination->term});
            }
            return inner(own);
        }));
    writer.gain(fmt::format("{}: threads share `{}`, and each sums into a copy of its own.",
                            labels_of(work), iterator->name));
    before.stmts.emplace_back(std::move(after));
    return before;
}

}  // namespace tilewright::core
