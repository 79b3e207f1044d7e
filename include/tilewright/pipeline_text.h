#pragma once

#include <map>

#include "tilewright/argument.h"
#include "tilewright/buffer.h"

namespace tilewright {

/// A pipeline as a `.tw` file, with what the names in it stand for.
struct PipelineText {
    std::string text;
    /// ImageParams and Params. `Pipeline::from_text` makes new ones for the names that are missing.
    std::map<std::string, Argument> inputs = {};
    /// The Buffers that it reads directly.
    std::map<std::string, Buffer<>> buffers = {};
    /// What errors call the text.
    std::string file = "<pipeline>";
};

}  // namespace tilewright
