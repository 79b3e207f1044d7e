#include "fuzz/direct_runner.h"

#include "autoschedule/autoschedule.h"
#include "driver/failures.h"
#include "program/rewrite.h"
#include "schedule/build_tree.h"
#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

std::vector<const tw_buffer*> buffers_of(const Arguments& arguments) {
    std::vector<const tw_buffer*> buffers = arguments.inputs;
    buffers.push_back(arguments.outputs[0]);
    return buffers;
}

}  // namespace

DirectRunner::DirectRunner(const Source& source, const Target& target, int cache_bytes)
    : directives_(source.directives), target_(target), machine_(host_machine(target, 4)) {
    const bool rewrites = !target.has_feature(Target::StrictFloat);
    program_ =
        rewrite_algorithm(source.program, {rewrites && target.has_feature(Target::AVX2), rewrites});
    for (MemoryLevel& level : machine_.caches) level.capacity = cache_bytes;
}

const DirectRunner::Variant& DirectRunner::variant(const Arguments& arguments,
                                                   const std::set<Symbol>& wrapping) {
    LoweringOptions options{machine_, {}};
    options.verify = true;
    for (const tw_buffer* buffer : buffers_of(arguments)) {
        const int stride = buffer->dimensions == 0 ? 1 : buffer->dim[0].stride;
        options.inner_strides.push_back(stride >= 1 && stride <= 4 ? std::optional(stride)
                                                                   : std::nullopt);
    }
    const std::pair key(options.inner_strides, wrapping);
    if (const auto known = variants_.find(key); known != variants_.end()) return known->second;

    const StageGraph graph(program_, wrapping);
    const Directives directives =
        directives_.empty() ? autoschedule(graph, expected_sizes(program_, nullptr), machine_)
                            : directives_;
    const LoopProgram loops = lower(graph, build_tree(graph, directives), options);
    return variants_.emplace(key, Variant{loops, JitModule(loops, target_)}).first->second;
}

void DirectRunner::run(const Arguments& arguments) {
    std::vector<uint64_t> parameters;
    parameters.reserve(arguments.parameters.size());
    for (const Scalar& parameter : arguments.parameters) parameters.push_back(parameter.bits);
    Report report{};
    for (std::set<Symbol> wrapping;;) {
        const Variant& code = variant(arguments, wrapping);
        const int status =
            code.module.entry()(buffers_of(arguments).data(), parameters.data(), report.data());
        if (status == 0) return;
        if (status == out_of_memory_status) refuse_out_of_memory(program_, report);
        const Failure& failure = code.loops.failures.at(status - 1);
        if (failure.kind == Failure::input_too_small) {
            refuse_small_input(program_, arguments, *failure.array, report);
        }
        ensure(wrapping.insert(failure.array->name).second, "a stage that wraps assumes nothing");
    }
}

}  // namespace tilewright::core::fuzz
