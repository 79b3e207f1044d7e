#include "driver/failures.h"

#include "runtime/library/description.h"
#include "runtime/message.h"
#include "support/error.h"

namespace tilewright::core {

void refuse(const Failure& failure, std::span<const int64_t> report) {
    const std::string cause = runtime::Message(failure.message.c_str(), report.data()).text();
    if (failure.kind == Failure::dsp_failed) throw RuntimeError(failure.where, cause);
    throw CallRefused(failure.where, cause);
}

std::string placed_message(const Failure& failure) {
    SourceLocation where = failure.where;
    where.file.clear();
    for (const char c : failure.where.file) where.file.append(c == '{' || c == '}' ? 2 : 1, c);
    return Error(where, failure.message).what();
}

int64_t error_code(const Failure& failure) {
    switch (failure.kind) {
    case Failure::index_wraps: return runtime::needs_wrapping;
    case Failure::out_of_memory: return halide_error_code_out_of_memory;
    case Failure::buffer_too_small: return halide_error_code_access_out_of_bounds;
    case Failure::constraint_broken: return halide_error_code_constraint_violated;
    case Failure::bound_broken: return halide_error_code_explicit_bounds_too_small;
    case Failure::requirement_failed: return halide_error_code_requirement_failed;
    case Failure::specialization_failed: return halide_error_code_specialize_fail;
    case Failure::dsp_failed: return halide_error_code_device_run_failed;
    case Failure::bounds_reported: return runtime::query_answered;
    }
    bug("each failure has a code");
}

}  // namespace tilewright::core
