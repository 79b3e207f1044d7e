#pragma once

#include "tilewright/pipeline.h"

namespace tilewright {

/// What a generator generates for.
class GeneratorContext {
public:
    GeneratorContext() = default;
    GeneratorContext(const Target& target, AutoschedulerParams autoscheduler = {});

    const Target& target() const { return target_; }
    const Target& get_target() const { return target_; }
    /// The name is empty unless the generator is asked to leave its schedule out.
    const AutoschedulerParams& autoscheduler_params() const { return autoscheduler_; }
    GeneratorContext with_target(const Target& target) const;

    /// A generator whose parameters can be set before its `apply`.
    template <typename T>
    std::unique_ptr<T> create() const {
        return T::create(*this);
    }
    /// A generator that has run on `inputs`.
    template <typename T, typename... Inputs>
    std::unique_ptr<T> apply(const Inputs&... inputs) const {
        auto generator = create<T>();
        generator->apply(inputs...);
        return generator;
    }

private:
    Target target_;
    AutoschedulerParams autoscheduler_;
};

/// Values as a command line spells them, by the names of the parameters.
using GeneratorParamsMap = std::map<std::string, std::string>;

}  // namespace tilewright
