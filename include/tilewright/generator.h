// Classes that describe a pipeline, to be compiled ahead of time. docs/generators.md is the guide.
#pragma once

#include "tilewright/generator_io.h"
#include "tilewright/generator_param.h"
#include "tilewright/operators.h"

namespace tilewright {

template <typename T>
class Generator;

namespace detail {

struct GeneratorState;

/// Collects the ports and settings that this thread constructs while it lives.
struct Enrolment {
    Enrolment();
    ~Enrolment();
    Enrolment(const Enrolment&) = delete;
    Enrolment& operator=(const Enrolment&) = delete;

    /// Null if there is none.
    static Enrolment* innermost();

    std::vector<Port*> ports;
    std::vector<Setting*> settings;
    Enrolment* outer;
};

/// What a generator can say without a using-directive. A further name here would hide a global one
/// of the user's.
struct GeneratorNames {
    using Expr = tilewright::Expr;
    using Func = tilewright::Func;
    using GeneratorContext = tilewright::GeneratorContext;
    using ImageParam = tilewright::ImageParam;
    using LoopLevel = tilewright::LoopLevel;
    using MemoryType = tilewright::MemoryType;
    using Partition = tilewright::Partition;
    using Pipeline = tilewright::Pipeline;
    using PrefetchBoundStrategy = tilewright::PrefetchBoundStrategy;
    using RDom = tilewright::RDom;
    using RVar = tilewright::RVar;
    using TailStrategy = tilewright::TailStrategy;
    using Target = tilewright::Target;
    using Tuple = tilewright::Tuple;
    using Type = tilewright::Type;
    using Var = tilewright::Var;
    template <typename T = void, int Dims = AnyDims>
    using Buffer = tilewright::Buffer<T, Dims>;
    template <typename T = void>
    using Param = tilewright::Param<T>;
    template <typename T>
    using GeneratorParam = tilewright::GeneratorParam<T>;
    template <typename T>
    using Input = GeneratorInput<T>;
    template <typename T>
    using Output = GeneratorOutput<T>;

    static Expr cast(Type type, const Operand& a) { return tilewright::cast(type, a); }
    template <typename T>
    static Expr cast(const Operand& a) {
        return tilewright::cast<T>(a);
    }
    static Type Bool(int lanes = 1) { return tilewright::Bool(lanes); }
    static Type Float(int bits, int lanes = 1) { return tilewright::Float(bits, lanes); }
    static Type Int(int bits, int lanes = 1) { return tilewright::Int(bits, lanes); }
    static Type UInt(int bits, int lanes = 1) { return tilewright::UInt(bits, lanes); }
};

/// The part of `Generator<T>` that does not depend on `T`.
class GeneratorBase : public GeneratorNames {
public:
    GeneratorBase(const GeneratorBase&) = delete;
    GeneratorBase& operator=(const GeneratorBase&) = delete;
    virtual ~GeneratorBase();

    GeneratorParam<Target> target;

    Target get_target() const { return target; }
    GeneratorContext context() const;
    /// Whether the schedule is to be left out, in favour of estimates.
    bool using_autoscheduler() const;
    int natural_vector_size(Type type) const { return get_target().natural_vector_size(type); }
    template <typename T>
    int natural_vector_size() const {
        return natural_vector_size(type_of<T>());
    }

    /// Sets a GeneratorParam, or `PORT.type`, `PORT.dim` or `PORT.size`, as the command line does.
    void set_generatorparam_value(const std::string& name, const std::string& text);

    /// Of all the outputs, which must be defined by now.
    Pipeline get_pipeline();
    Realization realize(const std::vector<int>& sizes,
                        const SourceLocation& where = SourceLocation::current()) {
        return get_pipeline().realize(sizes, get_target(), where);
    }
    void realize(const OutputBuffers& outputs,
                 const SourceLocation& where = SourceLocation::current()) {
        get_pipeline().realize(outputs, get_target(), where);
    }

    /// As for a Pipeline.
    template <typename... Rest>
    void add_requirement(const Operand& condition, const Rest&... rest) {
        keep_requirement(condition, Message{MessagePart(rest)...});
    }
    void add_requirement(const Operand& condition, const std::vector<Expr>& values) {
        keep_requirement(condition, message_of(values));
    }

    // These are for `configure`. The generator owns what they give.
    template <typename T, typename... Rest>
    Input<T>* add_input(const Located<std::string>& name, const Rest&... rest) {
        return add_port<Input<T>>(name, rest...);
    }
    template <typename T, typename... Rest>
    Output<T>* add_output(const Located<std::string>& name, const Rest&... rest) {
        return add_port<Output<T>>(name, rest...);
    }
    template <typename T>
    Output<T>* add_output(const Located<std::string>& name, std::initializer_list<Type> types,
                          int dimensions = -1) {
        return add_port<Output<T>>(name, types, dimensions);
    }

private:
    template <typename T>
    friend class tilewright::Generator;
    friend struct GeneratorState;

    GeneratorBase();

    template <typename P, typename... Args>
    P* add_port(const Args&... args) {
        const Enrolment members;
        auto port = std::make_shared<P>(args...);
        keep_port(members, port);
        return port.get();
    }
    void keep_port(const Enrolment& members, std::shared_ptr<void> owner);
    void keep_members(const Enrolment& members, const GeneratorContext& context);
    void keep_requirement(const Operand& condition, const Message& message);
    void generate_from(const std::vector<Supplied>& inputs);

    virtual void call_configure() = 0;
    virtual void call_generate() = 0;
    virtual void call_schedule() = 0;

    std::unique_ptr<GeneratorState> generator_state_;
};

// A member of either name may be something other than a method.
template <typename T, typename = void>
constexpr bool has_configure = false;
template <typename T>
constexpr bool has_configure<T, decltype(std::declval<T&>().configure())> = true;
template <typename T, typename = void>
constexpr bool has_schedule = false;
template <typename T>
constexpr bool has_schedule<T, decltype(std::declval<T&>().schedule())> = true;

/// Makes a generator known to `generate_filter_main` and `create_callable_from_generator`.
struct GeneratorRegistration {
    using Factory = std::unique_ptr<GeneratorBase> (*)(const GeneratorContext&);

    template <typename T>
    static std::unique_ptr<GeneratorBase> make(const GeneratorContext& context) {
        return T::create(context);
    }

    GeneratorRegistration(const char* name, Factory factory,
                          const SourceLocation& where = SourceLocation::current());
    /// `original` with other defaults.
    GeneratorRegistration(const char* name, const char* original,
                          const GeneratorParamsMap& parameters,
                          const SourceLocation& where = SourceLocation::current());
};

}  // namespace detail

/// The base of a class `T` whose members are Inputs, Outputs and GeneratorParams. `T` has a public
/// `generate()`, and may have a `configure()` to run before it and a `schedule()` to run after.
template <typename T>
class Generator : public detail::GeneratorBase {
public:
    static std::unique_ptr<T> create(const GeneratorContext& context) {
        const detail::Enrolment members;
        auto generator = std::make_unique<T>();
        generator->GeneratorBase::keep_members(members, context);
        return generator;
    }

    /// Runs this generator on `inputs`, which are in the order of its Inputs.
    template <typename... Inputs>
    void apply(const Inputs&... inputs) {
        generate_from({detail::Supplied(inputs)...});
    }

    // Another generator, as part of this one.
    template <typename Part>
    std::unique_ptr<Part> create() const {
        return Part::create(context());
    }
    template <typename Part, typename... Inputs>
    std::unique_ptr<Part> apply(const Inputs&... inputs) const {
        return context().template apply<Part>(inputs...);
    }

protected:
    // Not private: `T` may derive from a class that shares work between generators.
    Generator() = default;  // NOLINT(bugprone-crtp-constructor-accessibility)

private:
    void call_configure() override {
        if constexpr (detail::has_configure<T>) static_cast<T*>(this)->configure();
    }
    void call_generate() override { static_cast<T*>(this)->generate(); }
    void call_schedule() override {
        if constexpr (detail::has_schedule<T>) static_cast<T*>(this)->schedule();
    }
};

}  // namespace tilewright

/// `(Class, name)`, outside any function. A third argument, for a stub's name, is ignored.
#define TILEWRIGHT_REGISTER_GENERATOR(...) TILEWRIGHT_REGISTER_GENERATOR_AS(__VA_ARGS__, unused)
#define TILEWRIGHT_REGISTER_GENERATOR_AS(Class, name, ...)                                \
    static const ::tilewright::detail::GeneratorRegistration tilewright_generator_##name( \
        #name, ::tilewright::detail::GeneratorRegistration::make<Class>);

/// `(name, original, {{"parameter", "value"}, ...})`.
#define TILEWRIGHT_REGISTER_GENERATOR_ALIAS(name, original, ...)                          \
    static const ::tilewright::detail::GeneratorRegistration tilewright_generator_##name( \
        #name, #original, ::tilewright::GeneratorParamsMap(__VA_ARGS__));
