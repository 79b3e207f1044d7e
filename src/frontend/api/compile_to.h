// From pipelines to the files of a library.
#pragma once

#include "driver/library.h"
#include "tilewright/pipeline.h"

namespace tilewright::detail {

/// What one target's processors run.
struct LibraryPart {
    Runnable pipeline;
    std::vector<Argument> arguments;
    Target target;
    /// How many the autoscheduler plans for, unless it is 0.
    int threads = 0;
};

using OutputFiles = std::map<OutputFileType, std::string>;

/// An empty `function` is named after the first output. Writes nothing unless all of `files` can be
/// generated.
void write_library(const std::string& function, const std::vector<LibraryPart>& parts,
                   const OutputFiles& files, const SourceLocation& where);

/// The bytes of each of `files`, by path.
std::map<std::string, std::string> library_files(const core::Library& library,
                                                 const OutputFiles& files,
                                                 const SourceLocation& where);

/// As `-e` spells it. Refuses a kind that cannot be written.
OutputFileType file_type_from_name(const std::string& name, const SourceLocation& where);
const char* extension_of(OutputFileType type);

void write_file(const std::string& path, const std::string& bytes, const SourceLocation& where);

}  // namespace tilewright::detail
