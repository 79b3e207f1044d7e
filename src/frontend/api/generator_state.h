#pragma once

#include <optional>

#include "tilewright/generator.h"
#include "tilewright/generator_functions.h"

namespace tilewright::detail {

/// What a generator knows beyond its members, and the steps of its life.
struct GeneratorState {
    static GeneratorState& of(const GeneratorBase& generator) {
        return *generator.generator_state_;
    }
    explicit GeneratorState(GeneratorBase& owner) : generator(owner) {}

    void enrol(const Enrolment& members);
    void set(const std::string& name, const std::string& text);
    /// On `inputs`, or without them on the arguments of a compiled function.
    void run(const std::vector<Supplied>* inputs);
    Pipeline pipeline();
    std::vector<Argument> arguments() const;

    GeneratorBase& generator;
    AutoschedulerParams autoscheduler;
    enum class Phase : uint8_t { constructed, created, configuring, generating };
    Phase phase = Phase::constructed;
    std::vector<std::pair<Operand, Message>> requirements;
    /// Keeps alive those that `configure` added.
    std::vector<std::shared_ptr<void>> added_ports;

private:
    void check_created() const;
    void claim(const std::string& name, const SourceLocation& where);
    [[noreturn]] void refuse_parameter(const std::string& name) const;
    void supply(const std::vector<Supplied>& inputs);

    std::vector<Port*> inputs_;
    std::vector<Port*> outputs_;
    std::vector<Setting*> settings_;
    std::map<std::string, SourceLocation> names_;
    Pipeline pipeline_;
};

/// Those of this program.
GeneratorFunctions registered_generators();

/// Refuses a name that is not among `generators`.
const GeneratorFunction& find_generator(const GeneratorFunctions& generators,
                                        const std::string& name, const SourceLocation& where);

}  // namespace tilewright::detail
