// The PROGRAM of a command: a `.tw` file or an ONNX model.
#pragma once

#include "cli/inputs.h"
#include "driver/explain.h"
#include "text/text.h"
#include "tilewright/buffer.h"

namespace tilewright::core {

struct ProgramFile {
    Source source;
    /// A model's weights, and the inputs that were read for their shapes.
    HeldInputs held = {};
};

bool is_model_file(const std::string& path);

/// Takes from `request` the inputs and the parameters of a model, which decide its shapes.
ProgramFile load_program(Request& request);

/// The constant inputs that are held.
std::map<Symbol, const tw_buffer*> weights_of(const ProgramFile& file);

/// The files' arrays, and all that the options say of the call.
struct GivenCall {
    GivenCall(const ProgramFile& file, const Request& request);

    std::vector<Buffer<>> arrays;
    KnownArguments known;
};

}  // namespace tilewright::core
