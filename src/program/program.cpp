#include "program/program.h"

#include "support/error.h"

namespace tilewright::core {

const Stage& Program::output() const {
    const auto found = std::ranges::find_if(stages, &Stage::is_output);
    ensure(found != stages.end(), "a validated program has an output");
    return *found;
}

}  // namespace tilewright::core
