#include "fuzz/c_function.h"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

std::string& last_message() {
    static std::string message;
    return message;
}

void* load(const std::string& code, const std::string& compiler) {
    std::string folder = std::filesystem::temp_directory_path() / "tilewright-XXXXXX";
    ensure(mkdtemp(folder.data()) != nullptr, "there is room for a folder");
    std::ofstream(folder + "/f.c") << code;
    // Without -Bsymbolic it would report its errors to this program's own runtime.
    const std::string command = fmt::format(
        "cd '{}' && {} -Wall -Wextra -Werror -shared -fPIC -Wl,-Bsymbolic f.c -o f.so -lm 2>log",
        folder, compiler);
    // NOLINTNEXTLINE(bugprone-command-processor): whoever runs the test names the compiler.
    const bool is_built = std::system(command.c_str()) == 0;
    void* library = is_built ? dlopen((folder + "/f.so").c_str(), RTLD_NOW) : nullptr;
    std::ostringstream log;
    log << (is_built && library == nullptr ? dlerror() : "")
        << std::ifstream(folder + "/log").rdbuf();
    std::filesystem::remove_all(folder);
    if (library != nullptr) return library;
    const std::string text = log.str();
    const size_t error = text.find("error");
    throw std::runtime_error(text.substr(error == std::string::npos ? 0 : error));
}

}  // namespace

LoadedC::LoadedC(const LibraryTarget& source, const std::string& compiler) {
    std::vector<Symbol> names;
    names.reserve(source.program.inputs.size() + source.program.parameters.size());
    for (const Array& input : source.program.inputs) names.push_back(input.name);
    for (const Parameter& parameter : source.program.parameters) names.push_back(parameter.name);
    void* library = load(Library("f", names, {source}).c_source(), compiler);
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
