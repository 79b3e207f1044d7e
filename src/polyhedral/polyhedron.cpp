#include "polyhedral/polyhedron.h"

#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/ilp.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>
#include <isl/version.h>

#include <cstdio>

extern "C" {
/// isl's `stderr`: see cmake/isl.cmake.
[[gnu::visibility("hidden")]] std::FILE* tilewright_isl_stderr = stderr;
}

namespace tilewright::core {
namespace {

isl_val* to_val(isl_ctx* context, Wide value) {
    const Wide magnitude = value < 0 ? -value : value;
    isl_val* val = isl_val_int_from_chunks(context, 1, sizeof magnitude, &magnitude);
    return value < 0 ? isl_val_neg(val) : val;
}

isl_aff* to_aff(isl_ctx* context, isl_basic_set* points, const LinearForm& form) {
    isl_aff* aff = isl_aff_zero_on_domain_space(isl_basic_set_get_space(points));
    for (const auto& [column, factor] : form.factors) {
        aff = isl_aff_set_coefficient_val(aff, isl_dim_in, column, to_val(context, factor));
    }
    return isl_aff_set_constant_val(aff, to_val(context, form.constant));
}

}  // namespace

Polyhedron::Polyhedron(size_t columns, unsigned long operations)
    : context_(isl_ctx_alloc(), isl_ctx_free),
      points_(isl_basic_set_universe(isl_space_set_alloc(context_.get(), 0, columns))) {
    // A failure then gives null, which every later call passes on.
    isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context_.get(), operations);
}

Polyhedron::Polyhedron(const Polyhedron& other)
    : context_(other.context_), points_(isl_basic_set_copy(other.points_)) {}

Polyhedron::~Polyhedron() {
    isl_basic_set_free(points_);
}

void Polyhedron::require(const LinearForm& form) {
    isl_constraint* inequality = isl_inequality_from_aff(to_aff(context_.get(), points_, form));
    points_ = isl_basic_set_add_constraint(points_, inequality);
}

bool Polyhedron::is_empty() const {
    const isl_bool empty = isl_basic_set_is_empty(points_);
    if (empty == isl_bool_error || isl_ctx_last_error(context_.get()) != isl_error_none) {
        throw TooHard();
    }
    return empty == isl_bool_true;
}

Wide Polyhedron::maximum(const LinearForm& form) const {
    const std::unique_ptr<isl_aff, decltype(&isl_aff_free)> objective(
        to_aff(context_.get(), points_, form), isl_aff_free);
    const std::unique_ptr<isl_val, decltype(&isl_val_free)> best(
        isl_basic_set_max_val(points_, objective.get()), isl_val_free);
    if (isl_val_is_int(best.get()) != isl_bool_true) throw TooHard();
    Wide magnitude = 0;
    isl_val_get_abs_num_chunks(best.get(), sizeof magnitude, &magnitude);
    return isl_val_is_neg(best.get()) == isl_bool_true ? -magnitude : magnitude;
}

std::string_view isl_in_use() {
    return isl_version();
}

}  // namespace tilewright::core
