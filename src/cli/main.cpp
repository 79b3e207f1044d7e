#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "cli/compile.h"
#include "cli/optimize.h"
#include "cli/options.h"
#include "cli/request.h"
#include "machine/accelerator.h"
#include "machine/machine_description.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr int usage_status = 2;

constexpr const char* run_footer =
    R"(Files are PNG, JPEG or .npy. Images are [x, y] if grey, else [x, y, c].
NumPy's last axis is the first one here.

Examples:
  tilewright run blur.tw -i grey.png -o soft.png
  tilewright run mix.tw -i a=a.npy -i b=b.npy -p weight=0.25 -o mixed.npy --verify)";

constexpr const char* bench_footer =
    R"(An input without a file is random data of its estimated size, or else of the output's.

Examples:
  tilewright bench blur.tw --size 3840x2160
  tilewright bench sharpen.tw -i photo.jpg --print schedule)";

constexpr const char* compile_footer =
    R"(The function takes the inputs and parameters in the order of the file, then the outputs.

Examples:
  tilewright compile blur.tw
  tilewright compile blur.tw -o lib -e object,c_header --target x86-64-linux-avx2,x86-64-linux)";

constexpr const char* explain_footer =
    R"(An input without a file is random data. For another machine, nothing is run.

Examples:
  tilewright explain blur.tw --size 3840x2160
  tilewright explain blur.tw --machine server-64-avx512 --json
  tilewright explain blur.tw --html -o blur.html
  tilewright explain gemm.c -- -Iinclude -DN=1024)";

constexpr const char* optimize_footer =
    R"(Flags after -- are for the C parser. Compile the result with them, and with -fopenmp.

Examples:
  tilewright optimize gemm.c -o gemm_fast.c
  tilewright optimize heat.c -o heat_fast.c --strict-float -- -Iinclude -DN=1024)";

constexpr const char* tune_footer =
    R"(An input without a file is random data. Ctrl-C keeps the best schedule so far.

Examples:
  tilewright tune blur.tw --size 3840x2160 --budget 30s
  tilewright tune sharpen.tw -i photo.jpg --budget 2m -o fast.tw)";

constexpr const char* plan_footer =
    R"(Examples:
  tilewright plan resnet50.onnx --machine smv --json
  tilewright plan blur.tw --machine npu-shared --size 1920x1080 --alternatives 3
  tilewright plan net.onnx --machine smv --pin conv1:h=8,c=16
  tilewright plan net.onnx --machine smv --sweep 4K..1M --csv curve.csv --svg curve.svg)";

constexpr const char* machine_footer =
    R"(Examples:
  tilewright machine --list
  tilewright machine > mine.toml
  tilewright explain blur.tw --machine mine.toml)";

constexpr const char* machine_help = "What to schedule for: a name or a .toml file (default: host)";

/// An option that takes one value each time. Left greedy, it would swallow PROGRAM.
CLI::Option* add_repeated(CLI::App& command, const char* names, const char* value,
                          std::vector<std::string>& values, const char* help) {
    return command.add_option(names, values, help)->type_name(value)->allow_extra_args(false);
}

CLI::Option* add_single(CLI::App& command, const char* names, const char* value,
                        std::optional<std::string>& field, const char* help) {
    const auto store = [&field](const std::string& text) { field = text; };
    return command.add_option_function<std::string>(names, store, help)->type_name(value);
}

void add_call_options(CLI::App& command, Request& request) {
    command.add_option("PROGRAM", request.program, "A .tw or .onnx file")
        ->type_name("")
        ->required();
    add_repeated(command, "-i,--input", "[NAME=]FILE", request.inputs,
                 "An input's file; the only input needs no NAME");
    add_repeated(command, "-p,--param", "NAME=VALUE", request.parameters, "A parameter's value");
    add_repeated(command, "--size", "[NAME=]WxH", request.sizes,
                 "An output's size (default: an input's, else its estimates)");
    add_single(command, "--target", "TARGET", request.target,
               "Such as x86-64-linux-avx2 (default: TILEWRIGHT_TARGET, else host)");
    add_single(command, "--machine", "MACHINE", request.machine, machine_help);
}

void add_options(CLI::App& command, Request& request) {
    add_call_options(command, request);
    add_repeated(command, "-o,--output", "[NAME=]FILE", request.outputs,
                 "An output's file: .png, .jpg or .npy");
    command.add_flag("--verify", request.verify, "Fail unless the reference interpreter agrees");
    add_repeated(command, "--print", "WHAT", request.prints, "Show what the compiler made")
        ->check(CLI::IsMember({"schedule", "tree", "loops", "assembly"}));
}

void add_planning_options(CLI::App& command, PlanningRequest& request) {
    add_single(command, "--objective", "WHAT", request.objective,
               "What an accelerator's plan minimises (default: traffic)")
        ->check(CLI::IsMember({"traffic", "time"}));
    add_repeated(command, "--pin", "LAYER:AXIS=SIZE,...", request.pins,
                 "Fix a layer's tile in the plan");
    add_repeated(command, "--order", "LAYER:AXIS,...", request.orders,
                 "Fix a layer's outermost loops in the plan");
    command.add_flag("--no-fusion", request.keeps_apart, "Plan each stage by itself");
}

void add_report_options(CLI::App& command, Request& request) {
    CLI::Option* json = command.add_flag("--json", request.json, "Print JSON in place of text");
    command.add_flag("--html", request.html, "Print a page with pictures in place of text")
        ->excludes(json);
    add_single(command, "-o,--output", "FILE", request.report_file,
               "Where that goes (default: standard output)");
}

void add_plan_options(CLI::App& command, Request& request) {
    constexpr int most_alternatives = 1000;
    PlanningRequest& planning = request.planning;
    add_call_options(command, request);
    command.get_option("--machine")->required()->description("smv, npu-shared or a .toml file");
    add_planning_options(command, planning);
    CLI::Option* others = command
                              .add_option("--alternatives", planning.alternatives,
                                          "List each layer's next best tiles")
                              ->type_name("COUNT")
                              ->check(CLI::Range(0, most_alternatives));
    add_report_options(command, request);
    CLI::Option* sweep = add_single(command, "--sweep", "BYTES,...", planning.sweep,
                                    "Print the traffic at these capacities, such as 4K..1M")
                             ->excludes(others)
                             ->excludes("--json", "--html", "--output");
    add_single(command, "--csv", "FILE", planning.csv, "Where the sweep's table goes")
        ->needs(sweep);
    add_single(command, "--svg", "FILE", planning.svg, "Where the sweep's chart goes")
        ->needs(sweep);
}

void add_tune_options(CLI::App& command, Request& request) {
    add_call_options(command, request);
    command.add_option("--budget", request.budget, "Such as 500ms, 30s or 2m (default: 30s)")
        ->type_name("DURATION");
    add_single(command, "-o,--output", "FILE", request.tuned_file,
               "Where the tuned program goes (default: a new NAME.tuned.tw)");
}

void add_options(CLI::App& command, CompileRequest& request) {
    command.add_option("PROGRAM", request.call.program, "A .tw or .onnx file")
        ->type_name("")
        ->required();
    command.add_option("-o,--output", request.folder, "Where the files go (default: here)")
        ->type_name("FOLDER");
    add_single(command, "-f,--function", "NAME", request.function,
               "The function's name (default: the program's)");
    add_single(command, "-n,--name", "NAME", request.file_base,
               "The files' name (default: the function's)");
    add_repeated(command, "-e,--emit", "KIND,...", request.emit,
                 "The files to write (default: static_library,c_header)")
        ->delimiter(',')
        ->check(CLI::IsMember(emittable()));
    add_single(command, "--target", "TARGET,...", request.targets,
               "A call runs the first that its processor suits (default: host)");
    add_single(command, "--machine", "MACHINE", request.call.machine, machine_help);
    add_repeated(command, "-p,--param", "NAME=VALUE", request.call.parameters,
                 "A model's symbolic size, or a parameter that a plan depends on");
    add_repeated(command, "--size", "[NAME=]WxH", request.call.sizes,
                 "For an accelerator, an output's size");
    add_planning_options(command, request.call.planning);
}

/// The options that `optimize` shares with `explain`, for a C file.
void add_nest_options(CLI::App& command, NestRequest& request) {
    static constexpr int largest_tile = 1 << 20;
    const auto check_size = [](const std::string& text) {
        int size = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
        const bool is_valid = end == text.data() + text.size() && size >= 1 && size <= largest_tile;
        return is_valid ? ""
                        : fmt::format("`{}` is not an integer from 1 to {}", text, largest_tile);
    };
    command.add_flag("--strict-float", request.is_strict,
                     "In C loops, neither reorder float sums nor fuse multiply-adds");
    command
        .add_option("--tile-sizes", request.tile_sizes,
                    "For C loops, outermost first (default: the model's)")
        ->type_name("A,B,...")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(check_size);
}

void add_options(CLI::App& command, NestRequest& request) {
    command.add_option("SOURCE", request.source, "A C file")->type_name("")->required();
    add_single(command, "-o,--output", "FILE", request.output, "Where the new C goes")->required();
    add_nest_options(command, request);
    add_single(command, "--target", "TARGET", request.target,
               "Whose vectors to use, such as x86-64-linux-avx2 (default: host)");
    add_single(command, "--machine", "MACHINE", request.machine, machine_help);
}

/// `explain` has some options only for pipelines, and some only for C.
void check_explain_options(const CLI::App& explain, bool is_c) {
    const auto others =
        is_c ? std::vector{"--input", "--param", "--size", "--json", "--html", "--output"}
             : std::vector{"--strict-float", "--tile-sizes"};
    for (const char* name : others) {
        if (explain.count(name) > 0)
            throw CLI::ValidationError(name, is_c ? "is not for C files" : "is only for C files");
    }
}

/// Where the `--` is that comes before the flags for a C file, or else `argc`.
int end_of_own_arguments(int argc, char** argv) {
    char** const end = std::find(argv + 1, argv + argc, std::string_view("--"));
    const bool takes_flags =
        argc > 1 &&
        (argv[1] == std::string_view("optimize") ||
         (argv[1] == std::string_view("explain") && std::any_of(argv + 1, end, is_c_file)));
    return takes_flags ? static_cast<int>(end - argv) : argc;
}

void show_machines(const std::string& name, bool lists) {
    if (lists) {
        fmt::print("host\n");
        for (const MachineDescription& one : built_in_machines()) fmt::print("{}\n", one.name);
        for (const Accelerator& one : built_in_accelerators()) fmt::print("{}\n", one.name);
    } else if (const std::optional<Accelerator> accelerator = find_accelerator(name)) {
        fmt::print("{}", print_accelerator(*accelerator));
    } else {
        fmt::print("{}", print_machine(find_description(name, {})));
    }
    flush_output();
}

void check_one_unnamed(const char* option, const std::vector<std::string>& values) {
    const auto is_unnamed = [](const std::string& value) { return value.find('=') == value.npos; };
    if (std::ranges::count_if(values, is_unnamed) > 1)
        throw CLI::ValidationError(option, "to give it more than once, put NAME= before each");
}

/// The arguments, last first as CLI11 takes them, with `-i a=A b=B` spelt out as `-i a=A -i b=B`,
/// and `--html page.html` as `--html -o page.html`.
std::vector<std::string> arguments_of(int argc, char** argv) {
    const auto takes_lists = [](std::string_view word) {
        return word == "-i" || word == "--input" || word == "-o" || word == "--output" ||
               word == "-p" || word == "--param";
    };
    std::vector<std::string> words;
    for (int i = 1; i < argc; ++i) {
        if (words.size() >= 2 && takes_lists(words.end()[-2]) && starts_with_name(argv[i])) {
            words.push_back(words.end()[-2]);
        }
        if (!words.empty() && words.back() == "--html" &&
            std::string_view(argv[i]).ends_with(".html"))
            words.emplace_back("-o");
        words.emplace_back(argv[i]);
    }
    return {words.rbegin(), words.rend()};
}

int run_command_line(int argc, char** argv) {
    CLI::App app("Compiles array programs to vectorised, threaded machine code.", "tilewright");
    app.set_version_flag("--version", "tilewright " TILEWRIGHT_VERSION,
                         "Print the version and exit");
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(36);
    app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
        const auto commands = failed->get_subcommands();
        return fmt::format("error: {}\n  see tilewright {}--help\n", error.what(),
                           commands.empty() ? "" : commands[0]->get_name() + " ");
    });

    Request request;
    CLI::App& run = *app.add_subcommand("run", "Run a program on files")->footer(run_footer);
    add_options(run, request);
    run.get_option("--output")->required();
    add_planning_options(run, request.planning);
    CLI::App& plan = *app.add_subcommand("plan", "Cut a program into tiles for an accelerator")
                          ->footer(plan_footer);
    add_plan_options(plan, request);
    CLI::App& bench = *app.add_subcommand("bench", "Time a program")->footer(bench_footer);
    add_options(bench, request);
    CLI::App& explain =
        *app.add_subcommand("explain", "Say where a program's time goes")->footer(explain_footer);
    add_call_options(explain, request);
    add_report_options(explain, request);
    explain.get_option("PROGRAM")->description("A .tw, .onnx or C file");
    NestRequest nests;
    add_nest_options(explain, nests);
    CLI::App& optimize = *app.add_subcommand("optimize", "Rewrite the loop nests of a C file")
                              ->footer(optimize_footer);
    add_options(optimize, nests);
    CLI::App& tune =
        *app.add_subcommand("tune", "Time schedules, and save the fastest")->footer(tune_footer);
    add_tune_options(tune, request);
    tune.get_option("PROGRAM")->description("A .tw file");
    CompileRequest library;
    CLI::App& compile = *app.add_subcommand("compile", "Make a C library")->footer(compile_footer);
    add_options(compile, library);
    std::string machine_name = "host";
    CLI::App& machine =
        *app.add_subcommand("machine", "Print a machine's description")->footer(machine_footer);
    CLI::Option* named =
        machine.add_option("MACHINE", machine_name, "A name or a .toml file (default: host)");
    bool lists = false;
    machine.add_flag("--list", lists, "Print the names")->excludes(named->type_name(""));

    const int own = end_of_own_arguments(argc, argv);
    nests.flags.assign(argv + std::min(own + 1, argc), argv + argc);
    try {
        app.parse(arguments_of(own, argv));
        check_explain_options(explain, is_c_file(request.program));
        check_one_unnamed("--output", request.outputs);
        check_one_unnamed("--size", request.sizes);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? EXIT_SUCCESS : usage_status;
    }
    if (app.get_subcommands().empty()) {
        std::fputs(app.help().c_str(), stderr);
        return usage_status;
    }
    if (bench.parsed()) request.command = Request::bench;
    if (explain.parsed()) request.command = Request::explain;
    if (plan.parsed()) request.command = Request::plan;
    if (tune.parsed()) request.command = Request::tune;
    if (machine.parsed()) {
        show_machines(machine_name, lists);
    } else if (optimize.parsed()) {
        execute(nests);
    } else if (explain.parsed() && is_c_file(request.program)) {
        nests.source = request.program;
        nests.target = request.target;
        nests.machine = request.machine;
        execute(nests);
    } else {
        compile.parsed() ? execute(library) : execute(request);
    }
    return EXIT_SUCCESS;
}

}  // namespace
}  // namespace tilewright::core

int main(int argc, char** argv) {
    try {
        return tilewright::core::run_command_line(argc, argv);
    } catch (const tilewright::Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
    } catch (const std::bad_alloc&) {
        std::fputs("error: out of memory\n", stderr);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
    }
    return EXIT_FAILURE;
}
