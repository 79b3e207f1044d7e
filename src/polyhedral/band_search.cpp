#include "polyhedral/band_search.h"

#include <fmt/format.h>
#include <isl/aff.h>
#include <isl/ast_build.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/union_map.h>
#include <isl/union_set.h>

#include <future>

#include "ir/simplify.h"
#include "polyhedral/isl_bridge.h"

namespace tilewright::core {
namespace {

/// Larger skews and shifts make poor tiles, and slow the search.
constexpr int largest_skew = 4;
constexpr int largest_shift = 16;

isl_multi_id* tuple_of(std::span<const InstanceSet> statements, size_t index,
                       bool is_primed = false) {
    const std::vector<Expr>& own = statements[index].iterators;
    return to_isl_tuple(fmt::format("S{}", index), is_primed ? primed(own) : own);
}

/// The scheduler hardly counts its operations, so only another thread can stop it. Takes its
/// argument.
isl_schedule* schedule_within(isl_schedule_constraints* constraints, double seconds,
                              bool& is_late) {
    isl_ctx* context = IslSession::current().context();
    std::promise<void> finished;
    std::future<bool> watchdog = std::async(std::launch::async, [&, done = finished.get_future()] {
        if (done.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready)
            return false;
        isl_ctx_abort(context);
        return true;
    });
    isl_schedule* schedule = isl_schedule_constraints_compute_schedule(constraints);
    finished.set_value();
    is_late = watchdog.get();
    isl_ctx_resume(context);
    return schedule;
}

/// Nothing unless it is one affine function. Takes `function`.
Expr as_affine(isl_pw_aff* function, const std::vector<Expr>& iterators) {
    const auto pieces = owned(function, isl_pw_aff_free);
    if (isl_pw_aff_n_piece(function) != 1) return {};
    isl_aff* found = nullptr;
    const auto keep = [](isl_set* where, isl_aff* aff, void* out) {
        isl_set_free(where);
        *static_cast<isl_aff**>(out) = aff;
        return isl_stat_ok;
    };
    isl_pw_aff_foreach_piece(function, keep, static_cast<void*>(&found));
    const auto aff = owned(found, isl_aff_free);
    if (isl_aff_dim(found, isl_dim_div) != 0 || from_isl(isl_aff_get_denominator_val(found)) != 1)
        return {};
    Affine sum{{}, from_isl(isl_aff_get_constant_val(found))};
    for (int i = 0; i < std::ssize(iterators); ++i)
        sum.add(iterators[i], from_isl(isl_aff_get_coefficient_val(found, isl_dim_in, i)));
    for (int p = 0; p < isl_aff_dim(found, isl_dim_param); ++p) {
        sum.add(IslSession::current().variable_named(isl_aff_get_dim_name(found, isl_dim_param, p)),
                from_isl(isl_aff_get_coefficient_val(found, isl_dim_param, p)));
    }
    return sum.expr();
}

}  // namespace

FoundBand find_outer_band(std::span<const InstanceSet> statements,
                          std::span<const Precedence> precedences, double seconds) {
    isl_ctx* context = IslSession::current().context();
    isl_options_set_schedule_max_coefficient(context, largest_skew);
    isl_options_set_schedule_max_constant_term(context, largest_shift);
    isl_options_set_schedule_whole_component(context, 0);
    isl_options_set_schedule_treat_coalescing(context, 0);

    const auto instances = [&](size_t i) {
        return isl_set_unbind_params(statements[i].domain.copy(), tuple_of(statements, i));
    };
    isl_union_set* domain = isl_union_set_empty_ctx(context);
    for (size_t i = 0; i < statements.size(); ++i)
        domain = isl_union_set_add_set(domain, instances(i));
    isl_union_map* validity = isl_union_map_empty_ctx(context);
    isl_union_map* nearest = isl_union_map_empty_ctx(context);
    for (const auto& [from, to, pairs] : precedences) {
        isl_map* all =
            to_isl_map(pairs, tuple_of(statements, from), tuple_of(statements, to, true));
        // A value is wanted soon only by the next instance that touches it.
        nearest = isl_union_map_add_map(nearest, isl_map_lexmin(isl_map_copy(all)));
        validity = isl_union_map_add_map(validity, all);
    }
    isl_schedule_constraints* constraints = isl_schedule_constraints_on_domain(domain);
    constraints =
        isl_schedule_constraints_set_validity(constraints, isl_union_map_coalesce(validity));
    constraints =
        isl_schedule_constraints_set_proximity(constraints, isl_union_map_coalesce(nearest));

    FoundBand band;
    const Owned<isl_schedule> schedule(schedule_within(constraints, seconds, band.ran_out_of_time),
                                       isl_schedule_free);
    if (!schedule || band.ran_out_of_time) return band;
    const auto node = owned(isl_schedule_node_child(isl_schedule_get_root(schedule.get()), 0),
                            isl_schedule_node_free);
    if (isl_schedule_node_get_type(node.get()) != isl_schedule_node_band ||
        !checked(isl_schedule_node_band_get_permutable(node.get())))
        return band;
    const auto members =
        owned(isl_schedule_node_band_get_partial_schedule(node.get()), isl_multi_union_pw_aff_free);
    for (int m = 0; m < isl_schedule_node_band_n_member(node.get()); ++m) {
        const auto member =
            owned(isl_multi_union_pw_aff_get_at(members.get(), m), isl_union_pw_aff_free);
        std::vector<Expr> row;
        for (size_t i = 0; i < statements.size(); ++i) {
            const auto own = owned(instances(i), isl_set_free);
            isl_space* space = isl_space_add_dims(
                isl_space_from_domain(isl_set_get_space(own.get())), isl_dim_out, 1);
            row.push_back(as_affine(isl_union_pw_aff_extract_pw_aff(member.get(), space),
                                    statements[i].iterators));
            if (!row.back()) return band;
        }
        band.rows.push_back(std::move(row));
    }
    return band;
}

}  // namespace tilewright::core
