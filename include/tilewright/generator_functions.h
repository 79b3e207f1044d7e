// The command line of generators, for those that another language defines.
#pragma once

#include <functional>

#include "tilewright/generator_command.h"

namespace tilewright::detail {

struct GeneratedPipeline {
    Pipeline pipeline;
    /// The inputs, in the order of a call.
    std::vector<Argument> arguments;
};

using GeneratorFunction =
    std::function<GeneratedPipeline(const GeneratorContext&, const GeneratorParamsMap&)>;
using GeneratorFunctions = std::map<std::string, GeneratorFunction>;

/// Runs the generator that `words` ask for, once for each target, and writes its files. `words`
/// lack the program's name. Returns the exit status, having printed any error.
int run_generator_command(const std::vector<std::string>& words,
                          const GeneratorFunctions& generators);

}  // namespace tilewright::detail
