#include "affine/expand_temporaries.h"

#include <numeric>
#include <ranges>
#include <set>

#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "polyhedral/dataflow.h"

namespace tilewright::core {
namespace {

/// The accesses of one array that values flow between.
struct Web {
    std::set<size_t> writes;
    std::set<size_t> reads;
};

class Expander {
public:
    Expander(std::vector<Assignment>& assignments, const RegionArray& array, NameSupply& names)
        : assignments_(assignments), array_(array), names_(names) {
        size_t deepest = 0;
        for (const Assignment& one : assignments) deepest = std::max(deepest, one.iterators.size());
        for (size_t i = 0; i < assignments.size(); ++i) {
            const Assignment& one = assignments[i];
            const auto touch = [&](const Expr& element, int step) {
                std::vector<Expr> time = one.time((2 * deepest) + 1);
                time.push_back(index_constant(step));
                return Touch{{one.iterators, one.domain}, time, element->args};
            };
            for (const Expr& read : one.reads()) {
                if (read->name != array.name) continue;
                reads_.push_back(touch(read, 0));
                readers_.emplace_back(i, read);
            }
            if (one.target->name != array.name) continue;
            writes_.push_back(touch(one.target, 1));
            writers_.push_back(i);
        }
    }

    void run(std::vector<Realize>& storage, std::vector<std::string>& decisions) {
        const auto reuses_elements = [&](size_t i) {
            return assignments_[i].iterators.size() > array_.extents.size() * 3;
        };
        if (std::ranges::none_of(writers_, reuses_elements)) return;
        flow_ = find_dataflow(writes_, reads_);
        for (const Web& web : webs()) {
            if (web.reads.empty()) {
                const size_t w = *web.writes.begin();
                assignments_[writers_[w]].domain =
                    array_.is_dead_after ? IntegerSet(truth(false)) : flow_.survivors[w];
            } else if (const std::vector<Expr> loops = private_loops(web); !loops.empty()) {
                storage.push_back(expand(web, loops));
                std::vector<Symbol> axes;
                axes.reserve(loops.size());
                for (const Expr& loop : loops) axes.push_back(loop->name);
                decisions.push_back(fmt::format("`{}` gets a copy for each iteration of `{}`.",
                                                array_.name, fmt::join(axes, "`, `")));
            }
        }
    }

private:
    std::vector<Web> webs() const {
        std::vector<size_t> group(writes_.size() + reads_.size());
        std::iota(group.begin(), group.end(), 0);
        for (const Precedence& flow : flow_.flows) {
            const size_t from = group[flow.from];
            const size_t to = group[writes_.size() + flow.to];
            std::ranges::replace(group, to, from);
        }
        std::map<size_t, Web> found;
        for (size_t w = 0; w < writes_.size(); ++w) found[group[w]].writes.insert(w);
        for (size_t r = 0; r < reads_.size(); ++r) {
            if (const auto web = found.find(group[writes_.size() + r]); web != found.end())
                web->second.reads.insert(r);
        }
        const auto all = std::views::values(found);
        return {all.begin(), all.end()};
    }

    /// The loops that no value crosses, but for those that only repeat the same elements of every
    /// array, as a loop over time does. Those stay serial anyway.
    std::vector<Expr> private_loops(const Web& web) const {
        const Assignment& first = assignments_[writers_[*web.writes.begin()]];
        size_t depth = first.iterators.size();
        for (const size_t w : web.writes)
            depth = std::min(depth, shared_depth(first, assignments_[writers_[w]]));
        for (const size_t r : web.reads) {
            if (flow_.is_exposed[r]) return {};
            depth = std::min(depth, shared_depth(first, assignments_[readers_[r].first]));
        }
        std::vector<Expr> loops;
        for (const Expr& loop : std::span(first.iterators).first(depth)) {
            const IntegerSet same(equal(loop, primed(loop)));
            const auto crosses = [&](const Precedence& flow) {
                return web.writes.contains(flow.from) && !flow.pairs.is_within(same);
            };
            if (std::ranges::any_of(flow_.flows, crosses)) break;
            const auto moves = [&](const Assignment& one) { return uses(one.target, loop->name); };
            if (std::ranges::any_of(assignments_, moves)) loops.push_back(loop);
        }
        // Without a loop inside, the copies would be as many as the steps.
        const auto has_inner_loop = [&](size_t w) {
            return assignments_[writers_[w]].iterators.size() > loops.size();
        };
        return loops.size() <= 2 || std::ranges::any_of(web.writes, has_inner_loop)
                   ? loops
                   : std::vector<Expr>();
    }

    Realize expand(const Web& web, const std::vector<Expr>& loops) {
        const Symbol name = names_.fresh(array_.name.str());
        const auto expanded = [&](const Expr& e) {
            std::vector<Expr> coordinates = e->args;
            coordinates.insert(coordinates.end(), loops.rbegin(), loops.rend());
            return element(e->type, name, 0, std::move(coordinates));
        };
        for (const size_t r : web.reads) {
            const auto& [reader, read] = readers_[r];
            Expr& value = assignments_[reader].value;
            value = Rewriter([&](const Expr& e, std::vector<Expr> args) {
                return e == read ? expanded(e) : with_args(e, std::move(args));
            })(value);
        }
        Realize storage{name, {array_.type}, {}, {}};
        storage.memory = MemoryType::Heap;
        storage.may_be_empty = true;
        storage.status = scratch_status;
        const Expr place = variable(Symbol("#place"), index_type);
        std::vector<IntegerSet> places(array_.extents.size() + loops.size(),
                                       IntegerSet(truth(false)));
        for (const size_t w : web.writes) {
            const Assignment before = assignments_[writers_[w]];
            const Expr target = assignments_[writers_[w]].target = expanded(before.target);
            for (size_t d = 0; d < places.size(); ++d)
                places[d] =
                    places[d] | (before.domain & equal(place, target[d])).without(before.iterators);
            if (!array_.is_dead_after && !flow_.survivors[w].is_empty())
                copy_back(before, target, flow_.survivors[w]);
        }
        for (const IntegerSet& side : places) {
            storage.order.push_back(static_cast<int>(storage.box.size()));
            storage.box.push_back(side.span_of(place, {}).bounds);
        }
        return storage;
    }

    void copy_back(const Assignment& writer, const Expr& copy, const IntegerSet& last) {
        Assignment back{writer.label + " (last value)", {}, writer.positions, last, {}, {}};
        ExprMap own;
        for (const Expr& loop : writer.iterators)
            own[loop] =
                back.iterators.emplace_back(variable(names_.fresh(loop->name.str()), index_type));
        back.positions.front() = assignments_.back().positions.front() + 1;
        back.domain = last.renamed(writer.iterators, back.iterators);
        Rewriter rename = substitution(std::move(own));
        back.target = rename(writer.target);
        back.value = rename(copy);
        assignments_.push_back(std::move(back));
    }

    std::vector<Assignment>& assignments_;
    const RegionArray& array_;
    NameSupply& names_;
    std::vector<Touch> writes_;
    std::vector<Touch> reads_;
    /// Where each touch is.
    std::vector<size_t> writers_;
    std::vector<std::pair<size_t, Expr>> readers_;
    Dataflow flow_;
};

}  // namespace

std::vector<Realize> expand_temporaries(std::vector<Assignment>& assignments,
                                        const AffineRegion& region, NameSupply& names,
                                        std::vector<std::string>& decisions) {
    std::vector<Realize> storage;
    for (const RegionArray& array : region.arrays) {
        if (array.extents.size() > 1) continue;
        Expander(assignments, array, names).run(storage, decisions);
        std::erase_if(assignments, [](const Assignment& one) { return one.domain.is_empty(); });
    }
    return storage;
}

}  // namespace tilewright::core
