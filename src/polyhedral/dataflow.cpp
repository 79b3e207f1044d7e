#include "polyhedral/dataflow.h"

#include <fmt/format.h>
#include <isl/flow.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/union_map.h>
#include <isl/union_set.h>

#include "ir/simplify.h"
#include "polyhedral/isl_bridge.h"

namespace tilewright::core {
namespace {

/// From the instances of the touch `name` to `values`, as a tuple called `space`.
isl_map* map_to(const std::string& name, const InstanceSet& instances, const char* space,
                const std::vector<Expr>& values) {
    std::vector<Expr> coordinates;
    IntegerSet pairs = instances.domain;
    for (const Expr& value : values) {
        coordinates.push_back(variable(Symbol(fmt::format("#{}", coordinates.size())), index_type));
        pairs = pairs & equal(coordinates.back(), value);
    }
    return to_isl_map(pairs, to_isl_tuple(name, instances.iterators),
                      to_isl_tuple(space, coordinates));
}

}  // namespace

Dataflow find_dataflow(std::span<const Touch> writes, std::span<const Touch> reads) {
    // One more read sees every element after the end.
    Touch end{{}, std::vector(writes.front().time.size(), index_constant(INT32_MAX)), {}};
    for (size_t d = 0; d < writes.front().element.size(); ++d)
        end.element.push_back(variable(Symbol(fmt::format("#element{}", d)), index_type));
    end.instances.iterators = end.element;
    const auto read_at = [&](size_t r) -> const Touch& {
        return r < reads.size() ? reads[r] : end;
    };

    isl_ctx* context = IslSession::current().context();
    isl_union_map* times = isl_union_map_empty_ctx(context);
    const auto add = [&](isl_union_map* touched, const std::string& name, const Touch& touch) {
        times = isl_union_map_add_map(times, map_to(name, touch.instances, "time", touch.time));
        return isl_union_map_add_map(touched,
                                     map_to(name, touch.instances, "array", touch.element));
    };
    isl_union_map* written = isl_union_map_empty_ctx(context);
    isl_union_map* read = isl_union_map_empty_ctx(context);
    for (size_t w = 0; w < writes.size(); ++w)
        written = add(written, fmt::format("W{}", w), writes[w]);
    for (size_t r = 0; r <= reads.size(); ++r) read = add(read, fmt::format("R{}", r), read_at(r));
    isl_union_access_info* info = isl_union_access_info_from_sink(read);
    info = isl_union_access_info_set_schedule_map(
        isl_union_access_info_set_must_source(info, written), times);
    const auto flow = owned(isl_union_access_info_compute_flow(info), isl_union_flow_free);

    Dataflow result{
        {}, std::vector<bool>(reads.size()), std::vector(writes.size(), IntegerSet(truth(false)))};
    const auto each_map = [](isl_union_map* maps, const auto& visit) {
        const auto all = owned(maps, isl_union_map_free);
        const auto list = owned(isl_union_map_get_map_list(maps), isl_map_list_free);
        for (int i = 0; i < isl_map_list_size(list.get()); ++i) {
            const auto map = owned(isl_map_list_get_at(list.get(), i), isl_map_free);
            if (!checked(isl_map_is_empty(map.get()))) visit(map.get());
        }
    };
    const auto number = [](isl_map* map, isl_dim_type side) {
        return std::stoul(isl_map_get_tuple_name(map, side) + 1);
    };
    each_map(isl_union_flow_get_may_no_source(flow.get()), [&](isl_map* map) {
        if (const size_t r = number(map, isl_dim_in); r < reads.size()) result.is_exposed[r] = true;
    });
    each_map(isl_union_flow_get_may_dependence(flow.get()), [&](isl_map* map) {
        const size_t w = number(map, isl_dim_in);
        const size_t r = number(map, isl_dim_out);
        const std::vector<Expr> far = primed(read_at(r).instances.iterators);
        isl_set* sinks = isl_map_bind_domain(
            isl_map_copy(map), to_isl_tuple(fmt::format("W{}", w), writes[w].instances.iterators));
        const IntegerSet pairs(
            isl_set_params(isl_set_bind(sinks, to_isl_tuple(fmt::format("R{}", r), far))));
        if (r < reads.size()) {
            result.flows.push_back({w, r, pairs});
        } else {
            result.survivors[w] = pairs.without(far);
        }
    });
    std::ranges::sort(result.flows, {},
                      [](const Precedence& one) { return std::pair(one.from, one.to); });
    return result;
}

}  // namespace tilewright::core
