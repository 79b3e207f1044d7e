#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/request.h"
#include "driver/executable.h"
#include "program/program.h"
#include "tilewright/buffer.h"

namespace tilewright::core {

/// All that one call of a program needs.
struct Job {
    std::vector<Buffer<>> inputs;
    std::vector<Scalar> parameters;
    Buffer<> output;
    /// Where the output's size came from, as "input `photo`". Empty if the user gave it.
    std::string size_origin;
    /// Known to be writable, in a format that holds the output.
    std::optional<std::string> output_path;

    /// Points into this job.
    Arguments arguments() const;
};

/// Reads the inputs and allocates the output.
Job prepare_job(const Program& program, const Request& request);

/// Fails unless the job's output is what the reference interpreter gives.
void verify_output(const Job& job, const Executable& executable, const Stage& output);

}  // namespace tilewright::core
