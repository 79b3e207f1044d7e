#include "fuzz/c_function.h"

#include <dlfcn.h>

#include "fuzz/load_c.h"
#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

std::string& last_message() {
    static std::string message;
    return message;
}

}  // namespace

LoadedC::LoadedC(const LibraryTarget& source, const std::string& compiler) {
    std::vector<Symbol> names;
    names.reserve(source.program.inputs.size() + source.program.parameters.size());
    for (const Array& input : source.program.inputs) names.push_back(input.name);
    for (const Parameter& parameter : source.program.parameters) names.push_back(parameter.name);
    void* library = load_c(Library("f", names, {source}).c_source(), compiler);
    call_ = reinterpret_cast<int (*)(void**)>(dlsym(library, "f_argv"));
    using Handler = void (*)(void*, const char*);
    reinterpret_cast<Handler (*)(Handler)>(dlsym(library, "halide_set_error_handler"))(
        [](void* /*context*/, const char* message) { last_message() = message; });
}

void LoadedC::run(const Arguments& arguments) const {
    std::vector<const void*> pointers(arguments.inputs.begin(), arguments.inputs.end());
    pointers.reserve(pointers.size() + arguments.parameters.size() + arguments.outputs.size());
    for (const Scalar& parameter : arguments.parameters) pointers.push_back(&parameter.bits);
    pointers.insert(pointers.end(), arguments.outputs.begin(), arguments.outputs.end());
    if (call_(const_cast<void**>(pointers.data())) != 0) throw RuntimeError({}, last_message());
}

}  // namespace tilewright::core::fuzz
