#include "program/free_names.h"

namespace tilewright::core {

NameSupply free_names(const Program& program) {
    NameSupply names;
    for (const Array& input : program.inputs) names.reserve(input.name);
    for (const Parameter& parameter : program.parameters) names.reserve(parameter.name);
    for (const Stage& stage : program.stages) names.reserve(stage.name);
    return names;
}

}  // namespace tilewright::core
