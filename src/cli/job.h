#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/inputs.h"
#include "driver/call_sizes.h"
#include "driver/executable.h"
#include "program/program.h"
#include "tilewright/buffer.h"

namespace tilewright::core {

/// An output, or one component of it.
struct JobOutput {
    /// "f", or "f.0".
    std::string name;
    SourceLocation where;
    Buffer<> array;
    /// The part of `array` that goes into the file.
    Region kept;
    /// Known to be writable, in a format that holds the output.
    std::optional<std::string> path;
};

/// All that one call of a program needs.
struct Job {
    std::vector<Buffer<>> inputs;
    std::vector<Scalar> parameters;
    std::vector<JobOutput> outputs;
    /// Where an output's size came from, as "input `photo`". Empty if the user gave them all.
    std::string size_origin;

    /// Points into this job.
    Arguments arguments() const;
    /// The same call, into other memory.
    Job with_new_outputs() const;
};

/// Reads the inputs and allocates the outputs.
Job prepare_job(const Program& program, const Executable& executable, const Request& request,
                const HeldInputs& held = {});

/// Adds to an error of `run` where the size of the outputs came from.
void with_size_note(const Job& job, const std::function<void()>& run);

void write_outputs(const Job& job);

}  // namespace tilewright::core
