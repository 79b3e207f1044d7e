// What a program is written with: expressions, domains, inputs and boundary conditions.
#include "binding.h"
#include "tilewright/boundary_conditions.h"
#include "tilewright/iterate.h"
#include "tilewright/lambda.h"
#include "tilewright/messages.h"
#include "tilewright/operators.h"
#include "tilewright/param.h"
#include "tilewright/reductions.h"

namespace tilewright::python {
namespace {

using Exprs = const std::vector<Expr>&;
using Operands = const std::vector<Operand>&;
using Text = const std::string&;

void bind_expressions(nb::module_& module) {
    def_all<Expr (*)(Type, const Operand&)>(
        module,
        {{"cast", cast}, {"saturating_cast", saturating_cast}, {"reinterpret", reinterpret}});
    module
        .def("call", [](Text name,
                        Operands args) { return detail::call_builtin(name.c_str(), args, here()); })
        .def("mux", [](const Operand& index, Exprs values) { return mux(index, values); })
        .def("undef", [](Type type) { return undef(type); })
        .def("extract_bits", [](Type type, const Operand& a,
                                const Operand& first) { return extract_bits(type, a, first); })
        .def("concat_bits", [](Exprs parts) { return concat_bits(parts); });

    nb::class_<detail::MessagePart>(module, "MessagePart")
        .def(nb::init<std::string>())
        .def(nb::init<Expr>());
    module.def("require", detail::require_message)
        .def("print_when", [](const Operand& condition, const detail::Message& parts) {
            return detail::print_message(condition, parts, here());
        });
}

void bind_variables(nb::module_& module) {
    nb::class_<Var>(module, "Var")
        .def(nb::init<>())
        .def(nb::init<Text>())
        .def_static("outermost", &Var::outermost)
        .def("name", &Var::name)
        .def("implicit_index", [](const Var& self) { return self.implicit_index(); });
    nb::class_<VarOrRVar>(module, "Loop")
        .def(nb::init<Text, bool>())
        .def("name", &VarOrRVar::name)
        .def("expr",
             [](const VarOrRVar& self) { return self.is_rvar ? Expr(self.rvar) : Expr(self.var); })
        .def("range",
             [](const VarOrRVar& self) { return std::pair(self.rvar.min(), self.rvar.extent()); });
    nb::class_<RDom>(module, "RDom")
        .def(nb::init<>())
        .def("__init__", [](RDom* self, const Ranges& ranges,
                            Text name) { new (self) RDom(region_of(ranges), name, here()); })
        .def("defined", &RDom::defined)
        .def("same_as", &RDom::same_as)
        .def("dimensions", &RDom::dimensions)
        .def("where", &RDom::where)
        .def("at", [](const RDom& self, int d) { return VarOrRVar(self[d]); })
        .def("only", [](const RDom& self) { return VarOrRVar(self); });
}

void bind_shapes(nb::module_& module) {
    using D = OutputImageParam::Dimension;
    nb::class_<D> dimension(module, "Dimension");
    def_all<Expr (D::*)() const>(
        dimension,
        {{"min", &D::min}, {"max", &D::max}, {"extent", &D::extent}, {"stride", &D::stride}});
    def_all<D (D::*)(const Operand&) const>(
        dimension,
        {{"set_min", &D::set_min}, {"set_extent", &D::set_extent}, {"set_stride", &D::set_stride}});
    dimension.def("set_estimate", &D::set_estimate);

    using S = OutputImageParam;
    nb::class_<S>(module, "OutputImageParam")
        .def("defined", &S::defined)
        .def("name", &S::name)
        .def("type", &S::type)
        .def("dimensions", &S::dimensions)
        .def("store_in", [](S& self, MemoryType memory) { self.store_in(memory); })
        .def("host_alignment", &S::host_alignment)
        .def("set_host_alignment", [](S& self, int bytes) { self.set_host_alignment(bytes); })
        .def("set_estimates",
             [](S& self, const Ranges& ranges) { self.set_estimates(region_of(ranges), here()); })
        .def("dim", [](const S& self, int d) { return self.dim(d); })
        .def("argument", [](const S& self) -> Argument { return self; });
}

void bind_inputs(nb::module_& module) {
    using I = ImageParam;
    nb::class_<I, OutputImageParam>(module, "ImageParam")
        .def(nb::init<>())
        .def("__init__", [](I* self, Type type, int rank,
                            Text name) { new (self) I(type, rank, name, here()); })
        .def(
            "set", [](I& self, nb::handle array) { self.set(to_buffer(array), {}); },
            nb::arg().none())
        .def("get", &I::get)
        .def("reset", &I::reset)
        .def("set_constant", [](I& self, bool is_constant) { self.set_constant(is_constant); })
        .def("is_constant", &I::is_constant)
        .def("read", [](const I& self, Operands at) { return self.at(at, here()); })
        .def("func", [](const I& self) -> Func { return self; })
        .def("in_", [](I& self, const std::vector<Func>& readers) {
            return readers.empty() ? self.in(here()) : self.in(readers, here());
        });

    using P = Param<>;
    nb::class_<P> param(module, "Param");
    def_all<void (P::*)(const Operand&)>(param, {{"set", &P::set_value},
                                                 {"set_estimate", &P::set_estimate},
                                                 {"set_min_value", &P::set_min_value},
                                                 {"set_max_value", &P::set_max_value}});
    def_all<Expr (P::*)() const>(param, {{"expr", &P::operator Expr}, {"min_value", &P::min_value}, {"max_value", &P::max_value}});
    param.def("__init__", [](P* self, Type type, Text name) { new (self) P(type, name, here()); })
        .def("name", &P::name)
        .def("get",
             [](const P& self) {
                 uint64_t bits = 0;
                 self.load(self.type(), &bits);
                 return load(self.type(), &bits);
             })
        .def("argument", [](const P& self) -> Argument { return self; });
}

void bind_new_funcs(nb::module_& module) {
    using Array = detail::AnyArray;
    nb::class_<Array>(module, "Array")
        .def("__init__", [](Array* self, const Func& a) { new (self) Array(a, here()); })
        .def("__init__", [](Array* self, const ImageParam& a) { new (self) Array(a, here()); })
        .def("__init__", [](Array* self, const Buffer<>& a) { new (self) Array(a, here()); });

    using namespace BoundaryConditions;
    const std::pair<const char*, Func (*)(const Array&, const Region&)> conditions[] = {
        {"repeat_edge", repeat_edge},
        {"repeat_image", repeat_image},
        {"mirror_image", mirror_image},
        {"mirror_interior", mirror_interior}};
    for (const auto& [name, condition] : conditions) {
        module.def(name, [apply = condition](const Array& source, const Ranges& bounds) {
            return apply(source, region_of(bounds));
        });
    }
    module
        .def("constant_exterior",
             [](const Array& source, const Operand& value, const Ranges& bounds) {
                 return constant_exterior(source, value, region_of(bounds));
             })
        .def("constant_exterior",
             [](const Array& source, Exprs value, const Ranges& bounds) {
                 return constant_exterior(source, Tuple(value), region_of(bounds));
             })
        .def("iterate", [](const Func& step, const Operand& n) { return iterate(step, n); })
        .def("iterate", [](const Func& step, const Array& state, const Operand& n,
                           const Ranges& box) { return iterate(step, state, n, region_of(box)); })
        .def("state_from",
             [](const Array& initial, const Ranges& box) {
                 return detail::state_from(initial, region_of(box));
             })
        .def("lambda_func", detail::lambda_of)
        .def("reduce", [](Text function, const RDom& domain, const Operand& value, Text name) {
            return detail::reduce(function, domain, value, name).as_vector();
        });
}

}  // namespace

Region region_of(const Ranges& ranges) {
    Region region;
    for (const auto& [min, extent] : ranges) region.emplace_back(min, extent);
    return region;
}

void bind_language(nb::module_& module) {
    bind_expressions(module);
    bind_variables(module);
    bind_shapes(module);
    bind_inputs(module);
    bind_new_funcs(module);
}

}  // namespace tilewright::python
