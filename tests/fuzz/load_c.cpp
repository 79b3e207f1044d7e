#include "fuzz/load_c.h"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/error.h"

namespace tilewright::core::fuzz {

void* load_c(const std::string& code, const std::string& compiler, std::string_view flags) {
    std::string folder = std::filesystem::temp_directory_path() / "tilewright-XXXXXX";
    ensure(mkdtemp(folder.data()) != nullptr, "there is room for a folder");
    std::ofstream(folder + "/f.c") << code;
    // Without -Bsymbolic it would report its errors to this program's own runtime.
    const std::string command = fmt::format(
        "cd '{}' && {} -Wall -Wextra -Werror {} -shared -fPIC -Wl,-Bsymbolic f.c -o f.so -lm 2>log",
        folder, compiler, flags);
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

}  // namespace tilewright::core::fuzz
