#include "driver/library.h"
#include "autoschedule/autoschedule.h"

#include <algorithm>

#include "driver/c_source.h"
#include "driver/description.h"
#include "driver/planning.h"
#include "lower/portable.h"
#include "machine/target_support.h"
#include "runtime/buffers.h"
#include "support/error.h"
#include "support/mutex.h"

namespace tilewright::core {
namespace {

/// A library is often built on a smaller machine than it runs on, and spare tasks cost little.
constexpr int fewest_planned_threads = 8;

/// 1, unless the user has constrained it.
std::optional<int> expected_stride(const StageGraph& graph, const Array& array) {
    for (const ShapeConstraint& constraint : array.constraints) {
        if (constraint.field != Op::InputStride || constraint.dimension != 0) continue;
        if (!constraint.value) return std::nullopt;
        const Range range = graph.constrained(constraint.value)->range;
        if (range.lo != range.hi || range.lo < 1) return std::nullopt;
        return static_cast<int>(range.lo);
    }
    return 1;
}

/// Serial and scalar. What `scheduled` inlines stays inlined, since a stage that is read at
/// coordinates that wrap would otherwise be computed over all of i32.
Directives plain_schedule(const StageGraph& graph, const Directives& scheduled) {
    std::set<Symbol> stored;
    for (const Directive& directive : scheduled) {
        const Action& action = directive.action;
        if (std::holds_alternative<ComputeAt>(action) || std::holds_alternative<Wrap>(action))
            stored.insert(directive.stage);
        if (std::holds_alternative<ComputeInline>(action)) stored.erase(directive.stage);
    }
    Directives plain = root_schedule(graph);
    std::erase_if(plain, [&](const Directive& root) { return !stored.contains(root.stage); });
    return plain;
}

Machine machine_for(const LibraryTarget& source) {
    std::optional<Machine> machine =
        source.machine ? source.machine : requested_machine(source.autoschedule);
    const int threads =
        source.threads > 0 ? source.threads : std::max(tw_thread_count(), fewest_planned_threads);
    if (!machine) return host_machine(source.target, threads);
    if (source.threads > 0) machine->cores = source.threads;
    return *machine;
}

TargetVersions lower_versions(const LibraryTarget& source, decltype(&lower) passes = lower) {
    const Program program = rewrite_for(source.program, source.target);
    const StageGraph graph(program);
    const LoweringOptions options = lowering_options(program, source.target, machine_for(source));

    TargetVersions versions{};
    versions.target = source.target;
    for (const auto& [name, buffer] : source.constants)
        versions.constants[name] = copy_constant(name, *buffer);
    versions.directives = source.directives;
    if (source.directives.empty() || source.autoschedule) {
        const Sizes sizes = expected_sizes(program, nullptr);
        versions.directives =
            autoschedule(graph, sizes, options.machine, source.directives).directives;
        versions.assumptions = describe_guesses(sizes);
    }
    for (const Array* array : buffer_arrays(program))
        versions.inner_strides.push_back(expected_stride(graph, *array));
    LoweringOptions dense = options;
    dense.inner_strides = versions.inner_strides;
    versions.scheduled = lower_scheduled(program, versions.directives, {}, dense, passes);

    std::set<Symbol> all;
    for (const Stage& stage : program.stages) all.insert(stage.name);
    versions.fallback =
        lower_scheduled(program, plain_schedule(StageGraph(program, all), versions.directives), all,
                        options, passes);
    if (!source.target.has_feature(Target::NoBoundsQuery)) {
        versions.query = lower_bounds_query(StageGraph(*versions.fallback.program));
        versions.wrapping_query = lower_bounds_query(StageGraph(*versions.fallback.program, all));
    }
    return versions;
}

}  // namespace

struct Library::State {
    Signature signature;
    std::vector<TargetVersions> targets;
    /// The first target, without its constants, whose buffers may be gone.
    LibraryTarget source;

    std::string link(Artifact artifact) const {
        return link_library({describe_function(signature, targets)}, source.target, artifact);
    }
};

Library::Library(const std::string& name, const std::vector<Symbol>& arguments,
                 const std::vector<LibraryTarget>& targets)
    : state_(std::make_unique<State>(State{make_signature(name, arguments, targets), {}, {}})) {
    for (const LibraryTarget& other : targets) {
        if (other.target.arch == targets.front().target.arch) continue;
        fail({},
             "one library cannot hold code for both {} and {}\n  compile one for each architecture",
             targets.front().target.to_string(), other.target.to_string());
    }
    state_->source = targets.front();
    state_->source.constants.clear();
    const ForkGuard guard;
    for (const LibraryTarget& source : targets) state_->targets.push_back(lower_versions(source));
}

Library::~Library() = default;

std::string Library::symbol() const {
    return state_->signature.symbol();
}

std::string Library::object() const {
    return state_->link(Artifact::object);
}

std::string Library::static_library() const {
    return archive(state_->signature.symbol() + ".o", object());
}

std::string Library::header() const {
    return c_header(state_->signature);
}

std::string Library::assembly() const {
    return state_->link(Artifact::assembly);
}

std::string Library::llvm_assembly() const {
    return state_->link(Artifact::llvm_assembly);
}

std::string Library::c_source() const {
    if (state_->targets.size() > 1) {
        fail({},
             "C source is for one target, but `{}` has {}\n"
             "  name one, and choose the instructions with the C compiler's flags",
             symbol(), state_->targets.size());
    }
    const ForkGuard guard;
    TargetVersions versions = lower_versions(state_->source, lower_portable);
    versions.constants = state_->targets.front().constants;
    return core::c_source(state_->signature, versions);
}

std::string Library::statement() const {
    std::string text;
    for (const TargetVersions& versions : state_->targets) {
        text += fmt::format("# {} for {}\n{}", state_->signature.symbol(),
                            versions.target.to_string(), to_string(versions.scheduled.loops.body));
    }
    return text;
}

const Directives& Library::directives() const {
    return state_->targets.front().directives;
}

const std::string& Library::assumptions() const {
    return state_->targets.front().assumptions;
}

std::string runtime_object(const Target& target) {
    check_supported(target);
    return link_library({}, target, Artifact::object);
}

std::string runtime_static_library(const Target& target) {
    return archive("runtime.o", runtime_object(target));
}

}  // namespace tilewright::core
