// Values are computed on demand, from the output back. Nothing here knows about bounds inference,
// the simplifier or schedules, so a mistake in those cannot hide by being made twice.
#include "reference/interpreter.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "ir/walk.h"
#include "program/validate.h"
#include "reference/memo.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Past this, known values are forgotten, to be computed again if they are still needed.
constexpr size_t memo_budget_bytes = size_t{256} << 20;

struct Routine;

/// One node of a stage's value. The result and the operands are indices of registers.
struct Step {
    Op op;
    int result;
    std::vector<int> operands;
    /// What a call reads: a stage, or else the input with this index.
    Routine* callee = nullptr;
    size_t input = 0;
};

/// A stage as a list of steps. No stage depends on itself, so it is under way at one point at most,
/// and the state of that evaluation can live here rather than on the machine's stack.
struct Routine {
    const Stage* stage;
    Memo memo;
    std::vector<Step> steps = {};
    /// The axes come first.
    std::vector<Scalar> registers = {};
    int result = 0;

    size_t next_step = 0;
    Routine* caller = nullptr;
    Memo::Cell destination = {};

    void begin(const Point& point) {
        for (int d = 0; d < stage->rank(); ++d) registers[d].bits = int64_t{point[d]};
        next_step = 0;
    }

    Point point() const {
        Point point{};
        for (int d = 0; d < stage->rank(); ++d) point[d] = static_cast<int32_t>(registers[d].bits);
        return point;
    }
};

template <typename Named>
size_t index_of(const std::vector<Named>& list, Symbol name) {
    const auto found = std::ranges::find(list, name, &Named::name);
    ensure(found != list.end(), "a validated program defines every name that it uses");
    return found - list.begin();
}

std::string describe_bounds(const Array& input, const tw_buffer& buffer) {
    std::vector<std::string> spans;
    for (int d = 0; d < buffer.dimensions; ++d) {
        const tw_dimension& span = buffer.dim[d];
        if (span.extent <= 0) return "no elements";
        spans.push_back(fmt::format("{} from {} to {}", input.axes[d], span.min,
                                    int64_t{span.min} + span.extent - 1));
    }
    return fmt::format("{}", fmt::join(spans, ", "));
}

class Interpreter {
public:
    Interpreter(const Program& program, const Arguments& arguments)
        : program_(program), arguments_(arguments) {
        for (const Stage& stage : program.stages) routines_.emplace(stage.name, flatten(stage));
        output_ = &routines_.at(program.outputs()[0]->name);
    }

    Scalar output_at(const Point& point) {
        if (memo_bytes_ > memo_budget_bytes + (2 * bytes_for_one_element_)) {
            for (auto& [name, routine] : routines_) routine.memo.clear();
        }
        const bool from_nothing = memo_bytes_ == 0;
        evaluate(point);
        if (from_nothing) bytes_for_one_element_ = memo_bytes_;
        return output_->registers[output_->result];
    }

private:
    /// The value of a node that is the same at every point.
    Scalar fixed_value(const Expr& leaf) const {
        if (leaf->op == Op::Const) return leaf->value();
        if (leaf->op == Op::Var) {
            return arguments_.parameters[index_of(program_.parameters, leaf->name)];
        }
        const tw_buffer& input = *arguments_.inputs[index_of(program_.inputs, leaf->name)];
        const tw_dimension& span = input.dim[leaf->bits];
        return Scalar::of_int(leaf->type, leaf->op == Op::InputMin ? span.min : span.extent);
    }

    Step make_step(const Expr& node, const std::unordered_map<Expr, int>& register_of) {
        ensure(node->op < Op::Math, "the interpreter runs the result of rewrite_algorithm");
        Step step{node->op, register_of.at(node), {}};
        for (const Expr& arg : node->args) step.operands.push_back(register_of.at(arg));
        if (node->op != Op::Call) return step;
        if (const auto callee = routines_.find(node->name); callee != routines_.end()) {
            step.callee = &callee->second;
        } else {
            step.input = index_of(program_.inputs, node->name);
        }
        return step;
    }

    Routine flatten(const Stage& stage) {
        Routine routine{&stage, Memo(stage.rank(), memo_bytes_)};
        routine.registers.assign(stage.rank(), {Int(32)});
        std::unordered_map<Expr, int> register_of;
        for_each_node(stage.value, [&](const Expr& node) {
            const auto axis = std::ranges::find(stage.axes, node->name);
            if (node->op == Op::Var && axis != stage.axes.end()) {
                register_of[node] = axis - stage.axes.begin();
                return;
            }
            register_of[node] = std::ssize(routine.registers);
            const bool is_fixed = node->args.empty() && node->op != Op::Call;
            routine.registers.push_back(is_fixed ? fixed_value(node) : Scalar{node->type});
            if (!is_fixed) routine.steps.push_back(make_step(node, register_of));
        });
        routine.result = register_of.at(stage.value);
        return routine;
    }

    uint64_t read_input(const Routine& reader, size_t index, const Point& point) const {
        const Array& input = program_.inputs[index];
        const tw_buffer& buffer = *arguments_.inputs[index];
        if (!contains(buffer, point)) {
            fail_run(reader.stage->where,
                     "`{0}` at {1} reads `{2}` at {3}, but `{2}` holds {4}\n"
                     "  pass a larger input, or give it a boundary condition such as repeat_edge",
                     reader.stage->name, to_string(reader.point(), reader.stage->rank()),
                     input.name, to_string(point, input.rank()), describe_bounds(input, buffer));
        }
        return Scalar::load(input.type, element_at(buffer, point)).bits;
    }

    /// Runs steps to the end, or to a read of an unknown value. Then it begins the routine that
    /// computes that value, and returns it.
    Routine* resume(Routine& routine) const {
        std::vector<Scalar>& registers = routine.registers;
        std::array<Scalar, 3> operands;
        while (routine.next_step < routine.steps.size()) {
            const Step& step = routine.steps[routine.next_step++];
            Scalar& result = registers[step.result];
            const size_t count = step.operands.size();
            if (step.op != Op::Call) {
                for (size_t i = 0; i < count; ++i) operands[i] = registers[step.operands[i]];
                result.bits = apply(step.op, result.type, {operands.data(), count}).bits;
                continue;
            }
            Point point{};
            for (size_t d = 0; d < count; ++d) {
                point[d] = static_cast<int32_t>(registers[step.operands[d]].bits);
            }
            if (step.callee == nullptr) {
                result.bits = read_input(routine, step.input, point);
            } else if (const Memo::Cell cell = step.callee->memo.cell(point); cell.known()) {
                result.bits = cell.bits();
            } else {
                step.callee->begin(point);
                step.callee->caller = &routine;
                step.callee->destination = cell;
                return step.callee;
            }
        }
        return nullptr;
    }

    void evaluate(const Point& point) {
        output_->begin(point);
        for (Routine* running = output_;;) {
            while (Routine* callee = resume(*running)) running = callee;
            if (running == output_) return;
            const uint64_t bits = running->registers[running->result].bits;
            running->destination.set(bits);
            running = running->caller;
            running->registers[running->steps[running->next_step - 1].result].bits = bits;
        }
    }

    const Program& program_;
    const Arguments& arguments_;
    size_t memo_bytes_ = 0;
    /// The budget grows by this, or a deep pipeline would start afresh for every element.
    size_t bytes_for_one_element_ = 0;
    std::unordered_map<Symbol, Routine> routines_;
    Routine* output_ = nullptr;
};

bool agree(const Scalar& a, const Scalar& b) {
    return a == b || (std::isnan(a.as_double()) && std::isnan(b.as_double()));
}

}  // namespace

void interpret(const Program& program, const Arguments& arguments) {
    check_arguments(program, arguments);
    const tw_buffer& output = *arguments.outputs[0];
    const size_t bytes = program.outputs()[0]->type.bytes();
    Interpreter interpreter(program, arguments);

    // Nothing is written until every read has succeeded.
    std::vector<uint8_t> results;
    for_each_point(output, [&](const Point& point) {
        results.resize(results.size() + bytes);
        interpreter.output_at(point).store(&results[results.size() - bytes]);
        return true;
    });
    const uint8_t* next = results.data();
    for_each_point(output, [&](const Point& point) {
        std::memcpy(element_at(output, point), next, bytes);
        next += bytes;
        return true;
    });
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
