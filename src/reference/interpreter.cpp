// Values are computed on demand, from the outputs back. Nothing here knows about bounds inference,
// the simplifier or schedules, so a mistake in those cannot hide by being made twice.
//
// To find an element, each definition of its stage runs in turn, with its pure axes fixed at that
// element and over its whole reduction. Each keeps what it writes in a layer of its own, and the
// element is taken from the last layer that has it.
//
// Iterations run first. Each step finds all the elements of the box, and those are then held as the
// state's.
#include "reference/interpreter.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <map>
#include <ranges>

#include "program/iteration.h"
#include "program/validate.h"
#include "reference/memo.h"
#include "reference/routine.h"
#include "runtime/buffers.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using namespace reference;

/// Past this, known values are forgotten, to be computed again if they are still needed.
constexpr size_t memo_budget_bytes = size_t{256} << 20;

struct Source;

/// One definition and what it has written. It needs only earlier ones, so it is under way once at
/// most, and the state of that run can live here rather than on the machine's stack.
struct Layer : Routine {
    Source* owner;
    size_t index;
    /// The values of its pure axes for which an update has run.
    Memo started;
    /// One for each component.
    std::vector<Memo> written;
    size_t next_step = 0;

    int rank() const { return static_cast<int>(coordinates.size()); }
    bool is_empty() const {
        return std::ranges::any_of(domain, [](const Range& axis) { return axis.hi < axis.lo; });
    }

    /// Prepares the run that may write `point`, unless that has begun before.
    bool begin(const Point& point) {
        if (index == 0 ? written.front().cell(point).known() : !claim(point)) return false;
        for (const int d : pure) registers[d].bits = int64_t{point[d]};
        for (size_t i = 0; i < domain.size(); ++i) registers[rank() + i].bits = domain[i].lo;
        next_step = 0;
        return true;
    }

    /// Moves to the reduction's next point, unless this is the last.
    bool advance() {
        next_step = 0;
        for (size_t i = 0; i < domain.size(); ++i) {
            Scalar& axis = registers[rank() + i];
            const bool has_next = axis.as_int() < domain[i].hi;
            axis.bits = has_next ? axis.bits + 1 : static_cast<uint64_t>(domain[i].lo);
            if (has_next) return true;
        }
        return false;
    }

private:
    bool claim(const Point& point) {
        Point key{};
        for (size_t i = 0; i < pure.size(); ++i) key[i] = point[pure[i]];
        const Memo::Cell cell = started.cell(key);
        if (cell.known() || is_empty()) return false;
        cell.set(0);
        return true;
    }
};

/// An input or a stage.
struct Source {
    const Array* array;
    /// Null for an input.
    const Stage* stage;
    std::span<const tw_buffer* const> buffers;
    std::vector<Layer> layers = {};
    /// By dimension, the coordinates that other stages may read.
    std::map<int, Range> bounds = {};
    /// Of a time level: the components of each element within the bounds, with dimension 0
    /// innermost. They stand in for its definitions.
    std::optional<std::vector<uint64_t>> held = {};

    uint64_t held_bits(const Point& point, size_t component) const {
        size_t at = 0;
        for (const auto& [d, side] : std::views::reverse(bounds))
            at = static_cast<size_t>((at * (side.hi - side.lo + 1)) + (point[d] - side.lo));
        return (*held)[(at * layers.front().values.size()) + component];
    }
};

/// As "`f` at (1, 2)" or "`f.update(0)` at r = 3, y = 2".
std::string describe(const Layer& layer) {
    const Stage& stage = *layer.owner->stage;
    if (layer.index == 0) {
        return fmt::format("`{}` at {}", stage.name,
                           to_string(layer.point(layer.pure), layer.rank()));
    }
    std::string text = fmt::format("`{}.update({})`", stage.name, layer.index - 1);
    std::string_view separator = " at";
    const auto add = [&](Symbol axis, const Scalar& value) {
        text += fmt::format("{} {} = {}", std::exchange(separator, ","), axis, value.to_string());
    };
    const auto& domain = stage.updates[layer.index - 1].domain;
    for (size_t i = 0; i < domain.size(); ++i)
        add(domain[i].name, layer.registers[layer.rank() + i]);
    for (const int d : layer.pure) add(stage.axes[d], layer.registers[d]);
    return text;
}

std::string describe_bounds(const Array& array, const tw_buffer& buffer) {
    std::vector<std::string> spans;
    for (int d = 0; d < buffer.dimensions; ++d) {
        const tw_dimension& span = buffer.dim[d];
        if (span.extent <= 0) return "no elements";
        spans.push_back(fmt::format("{} from {} to {}", array.axes[d], span.min,
                                    int64_t{span.min} + span.extent - 1));
    }
    return fmt::format("{}", fmt::join(spans, ", "));
}

void check_in_buffer(const Layer& user, std::string_view use, const Source& source,
                     const Point& point) {
    if (source.buffers.empty() || contains(*source.buffers.front(), point)) return;
    const Array& array = *source.array;
    fail_run(
        user.where, "{0} {1} `{2}` at {3}, but `{2}` holds {4}\n  {5}", describe(user), use,
        array.name, to_string(point, array.rank()), describe_bounds(array, *source.buffers.front()),
        source.stage ? "pass a larger output, or compute into another stage and copy from that"
                     : "pass a larger input, or give it a boundary condition such as repeat_edge");
}

void check_in_bounds(const Layer& reader, const Source& source, const Point& point) {
    for (const auto& [d, bound] : source.bounds) {
        if (bound.contains({point[d], point[d]})) continue;
        if (source.stage->is_time_level()) {
            fail_run(source.stage->bounds.at(d).where,
                     "{} reads `{}` at {}, but `iterate` keeps its `{}` from {} to {}\n"
                     "  clamp the coordinate, or use a boundary condition such as repeat_edge",
                     describe(reader), source.array->name, to_string(point, source.array->rank()),
                     source.array->axes[d], bound.lo, bound.hi);
        }
        fail_run(source.stage->bounds.at(d).where,
                 "{} reads `{}` at {}, but the bound on its `{}` is from {} to {}\n"
                 "  widen the bound",
                 describe(reader), source.array->name, to_string(point, source.array->rank()),
                 source.array->axes[d], bound.lo, bound.hi);
    }
}

/// A bool keeps its byte, so that an element that is not stored does not change.
uint64_t present_bits(const Layer& layer, int component) {
    if (layer.owner->buffers.empty()) return 0;
    const tw_buffer& buffer = *layer.owner->buffers[component];
    const Type type = element_type(buffer);
    const uint8_t* element = element_at(buffer, layer.point(layer.coordinates));
    return type.is_bool() ? *element : Scalar::load(type, element).bits;
}

/// The first of a stage's first `count` layers that has yet to run for `point`. It has been begun.
Layer* next_to_run(Source& stage, size_t count, const Point& point) {
    for (size_t i = 0; i < count; ++i) {
        if (stage.layers[i].begin(point)) return &stage.layers[i];
    }
    return nullptr;
}

uint64_t last_written(Source& stage, size_t count, size_t component, const Point& point) {
    for (size_t i = count; i-- > 0;) {
        const Memo::Cell cell = stage.layers[i].written[component].cell(point);
        if (cell.known()) return cell.bits();
    }
    bug("a pure definition gives every element a value");
}

/// Carries out a read, or else returns the layer that must run first.
Layer* read(Layer& reader, const Step& step, Source& source) {
    const Point point = reader.point(step.operands);
    Scalar& result = reader.registers[step.result];
    check_in_buffer(reader, "reads", source, point);
    if (source.stage == nullptr) {
        result = Scalar::load(result.type, element_at(*source.buffers.front(), point));
        return nullptr;
    }
    const bool is_own = &source == reader.owner;
    if (!is_own) check_in_bounds(reader, source, point);
    if (source.held) {
        result.bits = source.held_bits(point, step.node->bits);
        return nullptr;
    }
    const size_t finished = is_own ? reader.index : source.layers.size();
    if (Layer* needed = next_to_run(source, finished, point)) return needed;
    result.bits = last_written(source, is_own ? finished + 1 : finished, step.node->bits, point);
    if (result.type.is_bool()) result.bits = result.bits != 0 ? 1 : 0;
    return nullptr;
}

void write(Layer& layer) {
    const Point point = layer.point(layer.coordinates);
    if (layer.index > 0) check_in_buffer(layer, "writes", *layer.owner, point);
    for (size_t i = 0; i < layer.values.size(); ++i) {
        layer.written[i].cell(point).set(layer.registers[layer.values[i]].bits);
    }
}

class Interpreter {
public:
    Interpreter(const Program& program, const Environment& environment)
        : program_(program), environment_(environment) {
        const auto add = [&](const Array& array, const Stage* stage) {
            numbers_[array.name] = static_cast<int>(sources_.size());
            sources_.push_back({&array, stage, environment.buffers(array.name)});
        };
        for (const Array& input : program.inputs) add(input, nullptr);
        for (const Stage& stage : program.stages) add(stage, &stage);
        for (Source& source : sources_) {
            if (source.stage) define(source, environment);
        }
    }

    /// Runs the iterations among `stages`, each with those within it.
    void run_iterations(std::set<Symbol> stages) {
        std::vector<Source*> outermost;
        for (Source& source : std::views::reverse(sources_)) {
            if (!stages.contains(source.array->name) || !source.stage->feedback) continue;
            outermost.push_back(&source);
            for (const Symbol inner : repeated_stages(program_, *source.stage)) stages.erase(inner);
        }
        for (Source* step : std::views::reverse(outermost)) run_steps(*step);
    }

    /// For each component, the bytes of its elements, with dimension 0 innermost.
    std::vector<std::vector<uint8_t>> compute(const Stage& output) {
        Source& source = sources_[numbers_.at(output.name)];
        std::vector<std::vector<uint8_t>> results(source.buffers.size());
        for_each_point(*source.buffers.front(), [&](const Point& point) {
            evaluate(source, point);
            for (size_t i = 0; i < results.size(); ++i) {
                const Scalar value{element_type(*source.buffers[i]),
                                   last_written(source, source.layers.size(), i, point)};
                const size_t at = results[i].size();
                results[i].resize(at + value.type.bytes());
                value.store(&results[i][at]);
            }
            return true;
        });
        return results;
    }

private:
    void define(Source& source, const Environment& environment) {
        const Stage& stage = *source.stage;
        for (size_t i = 0; i <= stage.updates.size(); ++i) {
            Routine routine = flatten(stage, i, environment, numbers_);
            const Memo started(static_cast<int>(routine.pure.size()), memo_bytes_);
            const std::vector written(routine.values.size(), Memo(stage.rank(), memo_bytes_));
            source.layers.push_back({std::move(routine), &source, i, started, written});
        }
        for (const auto& [d, bound] : stage.bounds) {
            source.bounds[d] = {environment.value(bound.first).as_int(),
                                environment.value(bound.last).as_int()};
        }
    }

    void run_steps(Source& step) {
        Source& state = sources_[numbers_.at(step.stage->feedback->state)];
        std::set<Symbol> inner = repeated_stages(program_, *step.stage);
        inner.erase(step.array->name);
        if (!state.held) state.held = elements(state);
        for (Wide left = environment_.value(step.stage->feedback->count).as_int(); left > 0;
             --left) {
            run_iterations(inner);
            state.held = elements(step);
            for (const Symbol name : inner) sources_[numbers_.at(name)].held.reset();
            forget();
        }
        step.held = std::exchange(state.held, std::nullopt);
    }

    /// What a time level's definitions give.
    std::vector<uint64_t> elements(Source& level) {
        std::vector<uint64_t> all;
        Point point{};
        for (const auto& [d, side] : level.bounds) {
            if (side.hi < side.lo) return all;
            point[d] = static_cast<int32_t>(side.lo);
        }
        const auto advance = [&] {
            for (const auto& [d, side] : level.bounds) {
                const bool has_next = point[d] < side.hi;
                point[d] = has_next ? point[d] + 1 : static_cast<int32_t>(side.lo);
                if (has_next) return true;
            }
            return false;
        };
        do {
            evaluate(level, point);
            for (size_t i = 0; i < level.layers.front().values.size(); ++i)
                all.push_back(last_written(level, level.layers.size(), i, point));
        } while (advance());
        return all;
    }

    void forget() {
        for (Source& source : sources_) {
            for (Layer& layer : source.layers) {
                layer.started.clear();
                for (Memo& memo : layer.written) memo.clear();
            }
        }
    }

    /// Runs one iteration to its end, or to a read of an unknown value. Then it returns the layer
    /// that must run first.
    Layer* iterate(Layer& layer) {
        for (; layer.next_step < layer.steps.size(); ++layer.next_step) {
            const Step& step = layer.steps[layer.next_step];
            if (step.kind == Step::Kind::read) {
                if (Layer* needed = read(layer, step, sources_[step.source])) return needed;
                continue;
            }
            const size_t count = step.operands.size();
            if (operands_.size() < count) operands_.resize(count);
            for (size_t i = 0; i < count; ++i) operands_[i] = layer.registers[step.operands[i]];
            Scalar& result = layer.registers[step.result];
            if (step.kind == Step::Kind::compute) {
                result.bits = apply(step.node->op, result.type, {operands_.data(), count}).bits;
            } else if (step.kind == Step::Kind::present) {
                result.bits = present_bits(layer, step.source);
            } else if (step.kind == Step::Kind::effect) {
                perform_effect(step.node, {operands_.data(), count}, layer.where);
                result = operands_.front();
            } else if (operands_.front().bits == 0) {
                return nullptr;
            }
        }
        write(layer);
        return nullptr;
    }

    void evaluate(Source& output, const Point& point) {
        if (memo_bytes_ > memo_budget_bytes + (2 * bytes_for_one_element_)) forget();
        const bool from_nothing = memo_bytes_ == 0;
        for (Layer& layer : output.layers) {
            if (layer.begin(point)) running_.push_back(&layer);
            while (!running_.empty()) {
                if (Layer* needed = iterate(*running_.back())) {
                    running_.push_back(needed);
                } else if (!running_.back()->advance()) {
                    running_.pop_back();
                }
            }
        }
        if (from_nothing) bytes_for_one_element_ = memo_bytes_;
    }

    const Program& program_;
    const Environment& environment_;
    size_t memo_bytes_ = 0;
    /// The budget grows by this, or a deep pipeline would start afresh for every element.
    size_t bytes_for_one_element_ = 0;
    ArrayNumbers numbers_;
    std::vector<Source> sources_;
    /// Each waits for the next.
    std::vector<Layer*> running_;
    std::vector<Scalar> operands_;
};

void fill(const tw_buffer& buffer, const uint8_t* next) {
    const size_t bytes = element_type(buffer).bytes();
    for_each_point(buffer, [&](const Point& point) {
        std::memcpy(element_at(buffer, point), next, bytes);
        next += bytes;
        return true;
    });
}

bool agree(const Scalar& a, const Scalar& b) {
    return a == b || (std::isnan(a.as_double()) && std::isnan(b.as_double()));
}

}  // namespace

void interpret(const Program& program, const Arguments& arguments) {
    check_arguments(program, arguments);
    const Environment environment(program, arguments);
    check_assertions(program, environment);
    Interpreter interpreter(program, environment);
    const auto has_elements = [](const tw_buffer* output) { return !runtime::is_empty(*output); };
    if (std::ranges::any_of(arguments.outputs, has_elements)) {
        const auto names = std::views::transform(program.stages, &Stage::name);
        interpreter.run_iterations({names.begin(), names.end()});
    }

    // Nothing is written until everything has succeeded.
    std::vector<std::vector<uint8_t>> results;
    for (const Stage* output : program.outputs()) {
        for (auto& bytes : interpreter.compute(*output)) results.push_back(std::move(bytes));
    }
    for (size_t i = 0; i < results.size(); ++i) fill(*arguments.outputs[i], results[i].data());
}

std::optional<std::string> first_difference(const tw_buffer& actual, const tw_buffer& expected) {
    const Type type = element_type(expected);
    const auto same_span = [](const tw_dimension& a, const tw_dimension& b) {
        return a.min == b.min && a.extent == b.extent;
    };
    ensure(element_type(actual) == type &&
               std::ranges::equal(std::span(actual.dim, actual.dimensions),
                                  std::span(expected.dim, expected.dimensions), same_span),
           "only buffers of one type and shape are compared");
    // A bool is compared as its byte, so that a true stored as 255 does not pass.
    const Type stored = type.is_bool() ? UInt(8) : type;
    std::optional<std::string> difference;
    for_each_point(expected, [&](const Point& point) {
        const Scalar got = Scalar::load(stored, element_at(actual, point));
        const Scalar wanted = Scalar::load(stored, element_at(expected, point));
        if (agree(got, wanted)) return true;
        difference = fmt::format("{}: {} instead of {}", to_string(point, expected.dimensions),
                                 got.to_string(), wanted.to_string());
        return false;
    });
    return difference;
}

}  // namespace tilewright::core
