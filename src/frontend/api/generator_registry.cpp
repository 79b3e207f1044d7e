#include <fmt/format.h>

#include "frontend/api/generator_state.h"
#include "support/error.h"

namespace tilewright {
namespace detail {
namespace {

struct Registered {
    std::string name;
    SourceLocation where;
    /// Null for an alias.
    GeneratorRegistration::Factory factory = nullptr;
    std::string original = {};
    GeneratorParamsMap defaults = {};
};

/// Filled before `main`, when a mistake could not be reported.
std::vector<Registered>& registry() {
    static std::vector<Registered> all;
    return all;
}

GeneratorRegistration::Factory factory_of(const Registered& entry) {
    if (entry.factory != nullptr) return entry.factory;
    for (const Registered& other : registry()) {
        if (other.name == entry.original && other.factory != nullptr) return other.factory;
    }
    core::fail(entry.where, "`{}` is an alias of `{}`, but no class is registered by that name",
               entry.name, entry.original);
}

GeneratedPipeline generate(const Registered& entry, const GeneratorContext& context,
                           GeneratorParamsMap parameters) {
    parameters.insert(entry.defaults.begin(), entry.defaults.end());
    const std::unique_ptr<GeneratorBase> generator = factory_of(entry)(context);
    GeneratorState& state = GeneratorState::of(*generator);
    for (const auto& [name, text] : parameters) state.set(name, text);
    state.run(nullptr);
    Pipeline pipeline = state.pipeline();
    if (AutoschedulerParams scheduler = context.autoscheduler_params(); !scheduler.name.empty())
        pipeline.autoschedule(scheduler.extra["machine"], {"autoscheduler.machine"});
    return {pipeline, state.arguments()};
}

}  // namespace

GeneratorRegistration::GeneratorRegistration(const char* name, Factory factory,
                                             const SourceLocation& where) {
    registry().push_back({name, where, factory});
}

GeneratorRegistration::GeneratorRegistration(const char* name, const char* original,
                                             const GeneratorParamsMap& parameters,
                                             const SourceLocation& where) {
    registry().push_back({name, where, nullptr, original, parameters});
}

GeneratorFunctions registered_generators() {
    GeneratorFunctions generators;
    for (const Registered& entry : registry()) {
        if (generators.emplace(entry.name, std::bind_front(generate, entry)).second) continue;
        // Only asking for this name is an error.
        generators[entry.name] = [entry](const auto&, const auto&) -> GeneratedPipeline {
            core::fail(entry.where, "two generators are registered as `{}`\n  rename one of them",
                       entry.name);
        };
    }
    return generators;
}

const GeneratorFunction& find_generator(const GeneratorFunctions& generators,
                                        const std::string& name, const SourceLocation& where) {
    if (const auto found = generators.find(name); found != generators.end()) return found->second;
    if (generators.empty()) {
        core::fail(where,
                   "this program has no generator\n"
                   "  register one with HALIDE_REGISTER_GENERATOR(Class, name), or write a main()");
    }
    std::vector<std::string> known;
    known.reserve(generators.size());
    for (const auto& entry : generators) known.push_back(entry.first);
    core::fail(where, "{}\n  the generators are: {}",
               name.empty() ? "no generator is chosen" : "there is no generator `" + name + "`",
               fmt::join(known, ", "));
}

}  // namespace detail

int generate_filter_main(int argc, char** argv) {
    return detail::run_generator_command({argv + std::min(argc, 1), argv + argc},
                                         detail::registered_generators());
}

Callable create_callable_from_generator(const GeneratorContext& context, const std::string& name,
                                        const GeneratorParamsMap& parameters,
                                        const SourceLocation& where) {
    const detail::GeneratedPipeline generated =
        detail::find_generator(detail::registered_generators(), name, where)(context, parameters);
    return generated.pipeline.compile_to_callable(generated.arguments, context.target(), where);
}

}  // namespace tilewright
