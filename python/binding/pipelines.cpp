// Compiling and running, all of it without the GIL, and the command line of generators.
#include <fmt/format.h>
#include <nanobind/stl/map.h>

#include "binding.h"
#include "tilewright/func.h"
#include "tilewright/generator_functions.h"

namespace tilewright::python {
namespace {

using detail::Runnable;
using Arguments = const std::vector<Argument>&;
using Buffers = std::vector<Buffer<>>;
using Sizes = const std::vector<int>&;
using Text = const std::string&;

/// Calls `work` with the caller's place. It must touch no Python object.
template <typename Work>
auto unlocked(const Work& work) {
    const SourceLocation where = here();
    const Unlocked scope;
    return work(where);
}

/// Binds a method that takes `Args` and then the caller's place.
template <typename... Args>
struct Slow {
    template <typename Self, typename Result>
    static auto of(Result (Self::*method)(Args..., const SourceLocation&) const) {
        return [method](const Self& self, Args... args) {
            return unlocked(
                [&](const SourceLocation& where) { return (self.*method)(args..., where); });
        };
    }
};

// To find the caller's line costs more than a small kernel. So `fill_array` and `call` pass no
// place, and an error gets one on its way to Python.

/// `realize` into one plain array. False, with nothing done, if `output` is anything else.
bool fill_array(const Runnable& self, nb::handle output, const Target* target) {
    const Buffer<> buffer = plain_buffer(output);
    if (!buffer.defined()) return false;
    const Target chosen = target != nullptr ? *target : get_jit_target_from_environment();
    const Unlocked scope;
    self.realize(buffer, chosen, {});
    return true;
}

void bind_runnable(nb::module_& module) {
    using R = Runnable;
    using To = const Target&;
    using Into = const detail::OutputBuffers&;
    nb::class_<detail::OutputBuffers>(module, "OutputBuffers")
        .def("__init__", [](detail::OutputBuffers* self, const Buffers& buffers) {
            new (self) detail::OutputBuffers(Realization(buffers));
        });
    nb::class_<Realization>(module, "Realization").def("buffers", [](const Realization& self) {
        return Buffers(self.begin(), self.end());
    });
    nb::class_<R>(module, "Runnable")
        .def("realize", Slow<Sizes, To>::of(&R::realize))
        .def("realize", Slow<Into, To>::of(&R::realize))
        .def("fill", fill_array, nb::arg().none(), nb::arg().none())
        .def("interpret", Slow<Sizes, To>::of(&R::interpret))
        .def("interpret", Slow<Into, To>::of(&R::interpret))
        .def("infer_input_bounds", Slow<Sizes, To>::of(&R::infer_input_bounds))
        .def("infer_input_bounds", Slow<Into, To>::of(&R::infer_input_bounds))
        .def("infer_arguments", Slow<>::of(&R::infer_arguments))
        .def("to_text", Slow<>::of(&R::to_text))
        .def("schedule_text", Slow<ScheduleLanguage, To>::of(&R::schedule_text))
        .def("explain", Slow<Sizes, To, Text>::of(&R::explain))
        .def("explain_json", Slow<Sizes, To, Text>::of(&R::explain_json))
        .def("explain_html",
             [](const R& self, Sizes sizes, To target, Text machine,
                const std::map<std::string, std::string>& sources) {
                 const std::string page = unlocked([&](const SourceLocation& where) {
                     return self.explain_html(sizes, target, machine, sources, where);
                 });
                 // A source file need not be UTF-8.
                 return nb::bytes(page.data(), page.size());
             })
        .def("serialize", Slow<>::of(&R::serialize))
        .def("infer_regions", Slow<const R::Rectangle&, To>::of(&R::infer_regions))
        .def("in_pieces",
             Slow<const std::map<std::string, std::vector<int>>&, Sizes>::of(&R::in_pieces))
        .def("get_func", Slow<Text>::of(&R::get_func))
        .def("get_input", Slow<Text>::of(&R::get_input))
        .def("get_param", Slow<Text>::of(&R::get_param))
        .def("print_loop_nest", Slow<To>::of(&R::print_loop_nest))
        .def("compile_jit", Slow<To>::of(&R::compile_jit))
        .def("compile_to_callable", Slow<Arguments, To>::of(&R::compile_to_callable))
        .def("compile_to",
             Slow<const std::map<OutputFileType, std::string>&, Arguments, Text, To>::of(
                 &R::compile_to))
        .def("compile_to_multitarget_static_library",
             Slow<Text, Arguments, const std::vector<Target>&>::of(
                 &R::compile_to_multitarget_static_library));
    nb::class_<Pipeline, R>(module, "Pipeline")
        .def(nb::init<>())
        .def(nb::init<const std::vector<Func>&>())
        .def("defined", &Pipeline::defined)
        .def("add_requirement",
             [](Pipeline& self, const Operand& condition, const detail::Message& parts) {
                 self.add_requirement(condition, parts);
             })
        .def("autoschedule",
             [](Pipeline& self, Text machine) { self.autoschedule(machine, here()); })
        .def("apply_autoscheduler",
             [](const Pipeline& self, To target, Text name, const GeneratorParamsMap& extra) {
                 return unlocked([&](const SourceLocation& where) {
                     return self.apply_autoscheduler(target, {name, extra}, where).schedule_source;
                 });
             });
}

/// The library would refuse it too, but not in NumPy's terms, nor on the line of the call.
Buffer<> checked(const Argument& argument, Buffer<> buffer) {
    if (buffer.type() == argument.type && buffer.dimensions() == argument.dimensions) return buffer;
    throw RuntimeError(here(),
                       fmt::format("`{}` is {} with {} dimensions, but its array is {} with {}\n"
                                   "  nothing is converted for you: see astype() and reshape()",
                                   argument.name, name_of(argument.type), argument.dimensions,
                                   name_of(buffer.type()), buffer.dimensions()));
}

void call(const Callable& callable, const nb::typed<nb::tuple, nb::object, nb::ellipsis>& given) {
    std::vector<detail::CallArgument> values;
    values.reserve(given.size());
    for (const nb::handle value : given) {
        const Argument& argument = callable.arguments().at(values.size());
        if (argument.is_buffer()) {
            values.emplace_back(checked(argument, to_buffer(value)));
        } else {
            values.emplace_back(constant(argument.type, value, argument.name));
        }
    }
    const Unlocked scope;
    callable.call(values, {});
}

void bind_calls(nb::module_& module) {
    nb::class_<Argument>(module, "Argument")
        .def(nb::init<const Argument&>())
        .def(nb::init<const Buffer<>&>())
        .def("same_as", &Argument::same_as)
        .def_ro("name", &Argument::name)
        .def_ro("kind", &Argument::kind)
        .def_ro("dimensions", &Argument::dimensions)
        .def_ro("_type", &Argument::type);
    nb::class_<PipelineText>(module, "PipelineText")
        .def_ro("text", &PipelineText::text)
        .def_ro("inputs", &PipelineText::inputs, nb::rv_policy::copy)
        .def_ro("buffers", &PipelineText::buffers, nb::rv_policy::copy);
    module.def("from_text", [](Text text, const std::map<std::string, Argument>& inputs,
                               const std::map<std::string, Buffer<>>& buffers, Text file) {
        return Pipeline::from_text({text, inputs, buffers, file}, here()).outputs();
    });
    nb::class_<Callable>(module, "Callable")
        .def("serialize", &Callable::serialize)
        .def("arguments", &Callable::arguments)
        .def("call", call);
}

/// `generate(name, target, autoscheduler, its settings, parameters)` gives a pipeline and its
/// inputs.
int run_generators(const std::vector<std::string>& words, const std::vector<std::string>& names,
                   const nb::object& generate) {
    detail::GeneratorFunctions generators;
    for (Text name : names) {
        generators[name] = [&](const GeneratorContext& context,
                               const GeneratorParamsMap& parameters) {
            const AutoschedulerParams& scheduler = context.autoscheduler_params();
            const nb::object made = generate(name, Target(context.target()), scheduler.name,
                                             scheduler.extra, parameters);
            return detail::GeneratedPipeline{nb::cast<Pipeline>(made[0]),
                                             nb::cast<std::vector<Argument>>(made[1])};
        };
    }
    return detail::run_generator_command(words, generators);
}

}  // namespace

void bind_pipelines(nb::module_& module) {
    bind_calls(module);
    bind_runnable(module);
    module.def("run_generators", run_generators).def("type_from_name", [](Text name) {
        return detail::type_from_name(name);
    });
}

}  // namespace tilewright::python
