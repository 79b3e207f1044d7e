#include "tilewright/generator_functions.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <future>
#include <optional>
#include <sstream>

#include "frontend/api/compile_to.h"
#include "frontend/api/generator_state.h"
#include "machine/target_support.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

constexpr const char* usage =
    R"(usage: GENERATOR -o FOLDER [OPTION]... target=TARGET[,TARGET]... [NAME=VALUE]...

  -g NAME      the generator; by default the only one, or the one that -n or -f names
  -o FOLDER    where the files go
  -f NAME      the function, which may have namespaces; by default the generator's name
  -n NAME      the files' name; by default the function's
  -e KINDS     what to write; by default static_library,c_header,registration
  -r NAME      write the runtime alone, as NAME.a or NAME.o
  -t SECONDS   give up after this long; 0, the default, never does
  -v 1         print the path of each file
  -p PLUGINS   ignored: the autoscheduler is built in

  target=...                   a call runs the code for the first that its processor suits
  autoscheduler=NAME           any name fills in what the directives leave open
  autoscheduler.parallelism=N  how many threads it plans for
  autoscheduler.machine=M      the machine that it plans for: a name or a TOML file
  NAME=VALUE                   a GeneratorParam, or PORT.type, PORT.dim or PORT.size
)";

struct Request {
    /// By the letter after `-`.
    std::map<char, std::string> options;
    GeneratorParamsMap parameters;
    AutoschedulerParams autoscheduler;
    std::vector<Target> targets;

    std::string option(char letter, const std::string& otherwise = "") const {
        const auto found = options.find(letter);
        return found == options.end() || found->second.empty() ? otherwise : found->second;
    }
};

int parse_count(const std::string& text, const std::string& what) {
    int count = -1;
    const char* last = text.data() + text.size();
    if (std::from_chars(text.data(), last, count).ptr == last && count >= 0) return count;
    core::fail({}, "{} takes a whole number, not `{}`", what, text);
}

void add_parameter(Request& request, const std::string& word) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos || equals == 0)
        core::fail({}, "`{}` is neither an option nor NAME=VALUE\n{}", word, usage);
    const std::string name = word.substr(0, equals), value = word.substr(equals + 1);
    const std::string_view prefix = "autoscheduler.";
    if (name == "target") {
        request.targets = core::parse_targets(value, {word});
    } else if (name == "autoscheduler") {
        request.autoscheduler.name = value;
    } else if (name.starts_with(prefix)) {
        request.autoscheduler.extra[name.substr(prefix.size())] = value;
    } else {
        request.parameters[name] = value;
    }
}

Request parse_request(const std::vector<std::string>& words) {
    Request request;
    for (size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        if (!word.starts_with('-')) {
            add_parameter(request, word);
            continue;
        }
        if (word.size() != 2 || std::string_view("gofnerpdtv").find(word[1]) == std::string::npos)
            core::fail({}, "there is no option `{}`\n{}", word, usage);
        if (++i == words.size()) core::fail({}, "`{}` needs a value\n{}", word, usage);
        request.options[word[1]] = words[i];
    }
    if (request.option('o').empty()) core::fail({}, "say with -o where the files go\n{}", usage);
    if (request.targets.empty()) core::fail({}, "give a target, such as target=host\n{}", usage);
    if (request.option('d', "0") != "0")
        core::fail({}, "-d asks for gradients, which Tilewright cannot derive\n  leave it out");
    return request;
}

OutputFiles files_to_write(const Request& request, const std::string& base) {
    const std::filesystem::path stem = std::filesystem::path(request.option('o')) / base;
    OutputFiles files;
    std::istringstream names(request.option('e', "static_library,c_header,registration"));
    for (std::string name; std::getline(names, name, ',');) {
        const OutputFileType type = file_type_from_name(name, {"-e"});
        files[type] = stem.string() + extension_of(type);
    }
    return files;
}

void make_folder(const Request& request) {
    std::error_code error;
    std::filesystem::create_directories(request.option('o'), error);
    if (error) core::fail_run({request.option('o')}, "cannot make the folder: {}", error.message());
}

void list_files(const Request& request, const OutputFiles& files) {
    if (request.option('v', "0") == "0") return;
    for (const auto& [type, path] : files) fmt::print("{}\n", path);
}

void write_runtime(const Request& request) {
    OutputFiles files = files_to_write(request, request.option('r'));
    std::erase_if(files, [](const auto& file) {
        return file.first != OutputFileType::object && file.first != OutputFileType::static_library;
    });
    if (files.empty())
        core::fail({}, "-r writes only an object or a static_library\n  add one to -e");
    make_folder(request);
    const Target& target = request.targets.back();
    for (const auto& [type, path] : files) {
        write_file(path,
                   type == OutputFileType::object ? core::runtime_object(target)
                                                  : core::runtime_static_library(target),
                   {});
    }
    list_files(request, files);
}

std::string unqualified(const std::string& function) {
    return function.substr(function.rfind(':') + 1);
}

std::string generator_name(const Request& request, const GeneratorFunctions& generators) {
    if (generators.size() == 1) return request.option('g', generators.begin()->first);
    return request.option('g', request.option('n', unqualified(request.option('f'))));
}

void write_function(const Request& request, const GeneratorFunctions& generators) {
    const std::string name = generator_name(request, generators);
    const GeneratorFunction& generate = find_generator(generators, name, {});
    const std::string function = request.option('f', name);
    const OutputFiles files = files_to_write(request, request.option('n', unqualified(function)));

    const auto parallelism = request.autoscheduler.extra.find("parallelism");
    const int threads = parallelism == request.autoscheduler.extra.end()
                            ? 0
                            : parse_count(parallelism->second, "autoscheduler.parallelism");
    std::vector<LibraryPart> parts;
    for (const Target& target : request.targets) {
        core::check_supported(target);
        const GeneratedPipeline made =
            generate({target, request.autoscheduler}, request.parameters);
        parts.push_back({made.pipeline, made.arguments, target, threads});
    }
    make_folder(request);
    write_library(function, parts, files, {});
    list_files(request, files);
}

/// Ends the process unless it is destroyed in time, since a generator cannot be interrupted.
class Deadline {
public:
    explicit Deadline(int seconds)
        : watcher_(std::async(std::launch::async, [seconds, met = met_.get_future()] {
              if (met.wait_for(std::chrono::seconds(seconds)) == std::future_status::ready) return;
              fmt::print(stderr, "error: not done after {} s\n  allow more with -t\n", seconds);
              std::_Exit(EXIT_FAILURE);
          })) {}
    ~Deadline() { met_.set_value(); }
    Deadline(const Deadline&) = delete;
    Deadline& operator=(const Deadline&) = delete;

private:
    std::promise<void> met_;
    std::future<void> watcher_;
};

}  // namespace

int run_generator_command(const std::vector<std::string>& words,
                          const GeneratorFunctions& generators) try {
    if (words.size() == 1 && (words[0] == "-h" || words[0] == "--help")) {
        fmt::print("{}\ngenerators:\n", usage);
        for (const auto& entry : generators) fmt::print("  {}\n", entry.first);
        return EXIT_SUCCESS;
    }
    // A program that lacks a main() of its own arrives here too.
    if (words.empty() && generators.empty()) find_generator(generators, "", {});

    const Request request = parse_request(words);
    std::optional<Deadline> deadline;
    if (const int seconds = parse_count(request.option('t', "0"), "-t")) deadline.emplace(seconds);
    const bool wants_runtime = !request.option('r').empty();
    if (wants_runtime) write_runtime(request);
    if (!wants_runtime || !request.option('g').empty()) write_function(request, generators);
    return EXIT_SUCCESS;
} catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return EXIT_FAILURE;
} catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return EXIT_FAILURE;
}

}  // namespace tilewright::detail
