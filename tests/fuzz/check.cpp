#include "fuzz/check.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <regex>

#include "driver/executable.h"
#include "fuzz/direct_runner.h"
#include "reference/interpreter.h"
#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

constexpr rlim_t most_seconds = 2;
constexpr rlim_t most_memory = rlim_t{1} << 28;
constexpr int64_t most_input_elements = 200000;
/// The size that one input needs can depend on another's, or on its own.
constexpr int most_attempts = 6;

struct Mismatch : std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <size_t size>
void note(std::array<char, size>& place, const std::string& text) {
    place = {};
    text.copy(place.data(), size - 1);
}

/// What a stage reads without having written it must not happen to be right, or zero.
[[gnu::noinline]] void poison_scratch() {
    std::vector<void*> blocks;
    for (int64_t bytes = 1 << 12; bytes <= 1 << 17; bytes *= 2) {
        for (int i = 0; i < 3; ++i)
            blocks.push_back(std::memset(tw_scratch_acquire(bytes), 0x5b, bytes));
    }
    for (void* block : blocks) tw_scratch_release(block);
    std::array<volatile uint64_t, 1 << 14> stack;
    for (volatile uint64_t& word : stack) word = 0x5b5b5b5b5b5b5b5b;
}

/// The text of the `RuntimeError` that `run` throws, if any.
std::optional<std::string> refusal(const std::function<void()>& run) {
    try {
        run();
    } catch (const RuntimeError& error) {
        return error.what();
    }
    return std::nullopt;
}

bool is_out_of_memory(const std::optional<std::string>& error) {
    return error && error->find("out of memory") != std::string::npos;
}

/// Follows the advice in an error about a small input, unless that asks for too much.
bool resize(const Program& program, const std::string& error, std::vector<Shape>& shapes) {
    static const std::regex advice(R"(input `(\w+)` is too small: it needs to be [^(]*\(([^)]*))");
    static const std::regex range(R"((-?\d+)\.\.(-?\d+))");
    std::smatch match;
    if (!std::regex_search(error, match, advice)) throw Mismatch("unexpected refusal: " + error);
    const auto input = std::ranges::find(program.inputs, Symbol(match.str(1)), &Array::name);
    Shape& shape = shapes[input - program.inputs.begin()];
    shape.clear();
    int64_t elements = 1;
    for (std::sregex_iterator at(match[2].first, match[2].second, range), end; at != end; ++at) {
        const int64_t lo = std::stoll(at->str(1));
        const int64_t hi = std::stoll(at->str(2));
        if (hi < lo || lo < INT32_MIN || hi > INT32_MAX) throw Mismatch("absurd advice: " + error);
        elements *= hi - lo + 1;
        if (elements > most_input_elements || hi == INT32_MAX) return false;
        shape.push_back({static_cast<int>(lo), static_cast<int>(hi - lo + 1)});
    }
    return true;
}

/// Near the output's, so that borders fall within it.
Shape first_shape(const Array& input, const Shape& output, Random& random) {
    Shape shape;
    const bool is_same = random.percent(40);
    for (size_t d = 0; d < input.axes.size(); ++d) {
        Estimate side{0, random.between(1, 9)};
        if (d < output.size() && output[d].min > -50000 && output[d].min < 50000) side = output[d];
        if (!is_same) {
            side.min += random.between(-4, 4);
            side.extent = std::max(side.extent + random.between(-6, 6), 1);
        }
        if (random.percent(1)) side.extent = 0;
        shape.push_back(side);
    }
    return shape;
}

std::vector<Scalar> parameter_values(const Program& program, Random& random) {
    std::vector<Scalar> values;
    for (const Parameter& parameter : program.parameters) {
        // An i32 is an offset, a stride or a split factor.
        const bool is_small = parameter.type == Int(32) && random.percent(99);
        values.push_back(parameter.default_value.value_or(
            is_small ? Scalar::of_int(Int(32), random.between(-2, 7))
                     : random.scalar(parameter.type, 40)));
    }
    return values;
}

class Checker {
public:
    Checker(const Case& c, Outcome& outcome)
        : case_(c),
          program_(c.source.program),
          outcome_(outcome),
          executable_(program_, c.source.directives, c.target) {
        if (c.cache_bytes) direct_.emplace(c.source, c.target, *c.cache_bytes);
        if (c.compares_refusals) naive_.emplace(program_, naive_schedule(program_), c.target);
    }

    void check(const Call& call) {
        Random random(call.seed);
        const std::vector<Scalar> parameters = parameter_values(program_, random);
        std::vector<Shape> shapes;
        shapes.reserve(program_.inputs.size());
        for (const Array& input : program_.inputs) {
            shapes.push_back(first_shape(input, call.output, random));
        }
        for (int i = 0; i < most_attempts; ++i) {
            const auto error = attempt(call, shapes, parameters);
            if (!error) {
                ++outcome_.compared;
                return;
            }
            if (is_out_of_memory(error) || !resize(program_, *error, shapes)) break;
        }
        ++outcome_.refused;
    }

private:
    /// Adds the buffer for an input or, for the `index` past those, the output.
    const GuardedBuffer& add_buffer(std::deque<GuardedBuffer>& buffers, size_t index,
                                    const Shape& shape, const Call& call) const {
        using enum Layout;
        const bool is_input = index < program_.inputs.size();
        Random random(case_.layout_seed + index);
        Layout layout = random.pick(
            {dense, dense, dense, stepped, stepped, sparse, flipped, transposed, broadcast});
        if (case_.layout_seed == 0 || (layout == broadcast && !is_input)) layout = dense;
        const Type type = is_input ? program_.inputs[index].type : program_.outputs()[0]->type;
        return buffers.emplace_back(type, shape, layout, random.between(2, 4), call.seed + index);
    }

    void describe(const std::deque<GuardedBuffer>& buffers, const std::vector<Scalar>& parameters) {
        std::string text;
        for (size_t i = 0; i <= program_.inputs.size(); ++i) {
            const Array& array =
                i < program_.inputs.size() ? program_.inputs[i] : *program_.outputs()[0];
            text += fmt::format("# {}: {}\n", array.name, buffers[i].to_string());
        }
        for (size_t i = 0; i < parameters.size(); ++i) {
            text +=
                fmt::format("# {} = {}\n", program_.parameters[i].name, parameters[i].to_string());
        }
        note(outcome_.call, text);
    }

    /// Gives the error with which the call is refused, if it is.
    std::optional<std::string> attempt(const Call& call, const std::vector<Shape>& shapes,
                                       const std::vector<Scalar>& parameters) {
        std::deque<GuardedBuffer> buffers;
        Arguments arguments{{}, parameters};
        for (size_t i = 0; i < shapes.size(); ++i) {
            arguments.inputs.push_back(&add_buffer(buffers, i, shapes[i], call).raw());
            buffers.back().make_read_only();
        }
        const auto into = [&](const GuardedBuffer& output) {
            return Arguments{arguments.inputs, parameters, &output.raw()};
        };
        const GuardedBuffer& actual = add_buffer(buffers, shapes.size(), call.output, call);
        const GuardedBuffer& expected = add_buffer(buffers, shapes.size(), call.output, call);
        describe(buffers, parameters);

        poison_scratch();
        auto error =
            refusal([&] { direct_ ? direct_->run(into(actual)) : executable_.run(into(actual)); });
        if (is_out_of_memory(error)) return error;
        if (naive_) {
            const GuardedBuffer& spare = add_buffer(buffers, shapes.size(), call.output, call);
            const auto other = refusal([&] { naive_->run(into(spare)); });
            if (other != error && !is_out_of_memory(other)) {
                throw Mismatch(fmt::format("the schedule gives: {}\nthe naive one gives: {}",
                                           error.value_or("success"), other.value_or("success")));
            }
        }
        if (!error) compare(actual, expected, into(expected));
        if (!std::ranges::equal(actual.bytes(), expected.bytes())) {
            throw Mismatch(error ? "a refused call wrote to the output"
                                 : "a byte beside the output's elements was written");
        }
        return error;
    }

    /// Leaves the elements of both outputs zero, since NaNs that agree may differ in their bits.
    void compare(const GuardedBuffer& actual, const GuardedBuffer& expected,
                 const Arguments& for_expected) const {
        if (const auto error = refusal([&] { executable_.interpret(for_expected); })) {
            throw Mismatch("only the interpreter refuses: " + *error);
        }
        if (const auto difference = first_difference(actual.raw(), expected.raw())) {
            throw Mismatch(*difference);
        }
        actual.zero_elements();
        expected.zero_elements();
    }

    const Case& case_;
    const Program& program_;
    Outcome& outcome_;
    Executable executable_;
    std::optional<DirectRunner> direct_;
    std::optional<Executable> naive_;
};

void check_here(const Case& c, Outcome& outcome) {
    const auto conclude = [&](Verdict verdict, const std::exception& error) {
        outcome.verdict = verdict;
        note(outcome.problem, error.what());
    };
    try {
        Checker checker(c, outcome);
        for (const Call& call : c.calls) checker.check(call);
    } catch (const Mismatch& error) {
        conclude(Verdict::differs, error);
    } catch (const CompileError& error) {
        // The autoscheduler must find a schedule, and one that has run must run at every size.
        const bool is_excused =
            outcome.call[0] == '\0' || (!c.source.directives.empty() && outcome.compared == 0);
        conclude(is_excused ? Verdict::illegal : Verdict::differs, error);
    } catch (const std::exception& error) {
        conclude(Verdict::internal_error, error);
    }
}

void limit(int resource, rlim_t most) {
    const rlimit limits{most, most * 2};
    ensure(setrlimit(resource, &limits) == 0, "a limit can be lowered");
}

}  // namespace

Outcome check(const Case& c) {
    void* shared =
        mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ensure(shared != MAP_FAILED, "there is room for an outcome");
    auto* progress = new (shared) Outcome();
    const pid_t child = fork();
    if (child == 0) {
        limit(RLIMIT_CORE, 0);
        limit(RLIMIT_CPU, most_seconds);
        limit(RLIMIT_DATA, most_memory);
        check_here(c, *progress);
        _exit(0);
    }
    int status = 0;
    ensure(child > 0 && waitpid(child, &status, 0) == child, "a case runs in a child process");
    Outcome outcome = *progress;
    munmap(shared, sizeof(Outcome));
    if (status != 0) {
        outcome.verdict = WTERMSIG(status) == SIGXCPU ? Verdict::too_slow : Verdict::crashes;
        note(outcome.problem, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "exit");
    }
    return outcome;
}

std::string to_string(const Outcome& outcome) {
    const std::string problem =
        std::regex_replace(outcome.problem.data(), std::regex("\n"), "\n# ");
    return fmt::format("{}# after {} good calls: {}\n", outcome.call.data(), outcome.compared,
                       problem);
}

}  // namespace tilewright::core::fuzz
