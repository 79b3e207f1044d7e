// Funcs, their definitions and their directives.
#include "binding.h"
#include "tilewright/func.h"

namespace tilewright::python {
namespace {

using FuncClass = nb::class_<Func, detail::Runnable>;
using Loop = const VarOrRVar&;
using Loops = const std::vector<VarOrRVar>&;
using Funcs = const std::vector<Func>&;
using Number = const Operand&;
using Text = const std::string&;
using Where = const SourceLocation&;
using Alignments = const std::vector<std::pair<VarOrRVar, LoopAlignStrategy>>&;

/// Binds directives that take `Args` and then the caller's place.
template <typename Self, typename... Args>
struct Directives {
    using Method = Self& (Self::*)(Args..., Where);

    static void def(auto& type, std::initializer_list<std::pair<const char*, Method>> methods) {
        for (const auto& [name, method] : methods) {
            type.def(name,
                     [call = method](Self& self, Args... args) { (self.*call)(args..., here()); });
        }
    }
};

/// The same for those that take their place from an operand.
template <typename Self, typename... Args>
struct SizedDirectives {
    using Method = Self& (Self::*)(Args...);

    static void def(auto& type, std::initializer_list<std::pair<const char*, Method>> methods) {
        for (const auto& [name, method] : methods) {
            type.def(name, [call = method](Self& self, Args... args) { (self.*call)(args...); });
        }
    }
};

void bind_stage(nb::module_& module) {
    using S = Stage;
    nb::class_<S> stage(module, "Stage");
    Directives<S>::def(stage, {{"allow_race_conditions", &S::allow_race_conditions},
                               {"skew", &S::skew},
                               {"never_partition_all", &S::never_partition_all},
                               {"always_partition_all", &S::always_partition_all}});
    Directives<S, Loop>::def(stage, {{"vectorize", &S::vectorize},
                                     {"unroll", &S::unroll},
                                     {"parallel", &S::parallel},
                                     {"serial", &S::serial}});
    Directives<S, Loops>::def(stage, {{"reorder", &S::reorder},
                                      {"pad", &S::pad},
                                      {"never_partition", &S::never_partition},
                                      {"always_partition", &S::always_partition}});
    Directives<S, bool>::def(stage, {{"atomic", &S::atomic}});
    Directives<S, Loop, Loop>::def(stage, {{"rename", &S::rename}});
    Directives<S, Loop, Loop, Loop>::def(stage, {{"fuse", &S::fuse}});
    Directives<S, Loop, Partition>::def(stage, {{"partition", &S::partition}});
    Directives<S, Loops, Loops, Loops, const std::vector<Expr>&, TailStrategy>::def(
        stage, {{"tile", &S::tile}});
    Directives<S, const LoopLevel&, LoopAlignStrategy>::def(stage,
                                                            {{"compute_with", &S::compute_with}});
    Directives<S, const LoopLevel&, Alignments>::def(stage, {{"compute_with", &S::compute_with}});
    Directives<S, const S&, Loop, LoopAlignStrategy>::def(stage,
                                                          {{"compute_with", &S::compute_with}});
    Directives<S, const S&, Loop, Alignments>::def(stage, {{"compute_with", &S::compute_with}});
    SizedDirectives<S, Loop, Number, TailStrategy>::def(
        stage, {{"vectorize", &S::vectorize}, {"unroll", &S::unroll}, {"parallel", &S::parallel}});
    SizedDirectives<S, Loop, Loop, Loop, Number, TailStrategy>::def(stage, {{"split", &S::split}});
    SizedDirectives<S, const detail::AnyArray&, Loop, Loop, Number, PrefetchBoundStrategy>::def(
        stage, {{"prefetch", &S::prefetch}});
    SizedDirectives<S, const detail::AnyArray&, Loop, int>::def(stage,
                                                                {{"prefetch", &S::prefetch}});
    SizedDirectives<S, Loops, Number>::def(stage, {{"pad", &S::pad}});
    SizedDirectives<S, const detail::AnyArray&, Loop, const std::vector<int>&>::def(
        stage, {{"pack", &S::pack}});
    SizedDirectives<S, const detail::AnyArray&, const LoopLevel&>::def(stage,
                                                                       {{"hoist", &S::hoist}});
    SizedDirectives<S, const detail::AnyArray&, const S&, Loop>::def(stage, {{"hoist", &S::hoist}});
    stage.def("name", &S::name)
        .def("hexagon", [](S& self) { self.hexagon(Var::outermost(), here()); })
        .def("specialize", &S::specialize)
        .def("specialize_fail",
             [](S& self, Text message) { self.specialize_fail(message, here()); })
        .def("unscheduled", [](S& self) { self.unscheduled(here()); })
        .def("rfactor", [](S& self, const std::vector<std::pair<VarOrRVar, std::string>>& pairs) {
            std::vector<std::pair<RVar, Var>> kept;
            kept.reserve(pairs.size());
            for (const auto& [loop, axis] : pairs) kept.emplace_back(loop.rvar, axis);
            return self.rfactor(kept, here());
        });
}

void bind_func_directives(FuncClass& func) {
    using F = Func;
    Directives<F>::def(func, {{"stream_stores", &F::stream_stores}});
    Directives<F, const LoopLevel&>::def(func, {{"compute_at", &F::compute_at},
                                                {"store_at", &F::store_at},
                                                {"hoist_storage", &F::hoist_storage}});
    Directives<F, Text>::def(func,
                             {{"autoschedule", &F::autoschedule}, {"set_name", &F::set_name}});
    Directives<F, int>::def(func, {{"tile_time", &F::tile_time}});
    Directives<F, MemoryType>::def(func, {{"store_in", &F::store_in}});
    Directives<F, const std::vector<Var>&>::def(func, {{"reorder_storage", &F::reorder_storage}});
    SizedDirectives<F, const Var&, Number>::def(func, {{"align_storage", &F::align_storage},
                                                       {"bound_storage", &F::bound_storage},
                                                       {"bound_extent", &F::bound_extent},
                                                       {"align_extent", &F::align_extent}});
    SizedDirectives<F, const Var&, Number, Number>::def(func, {{"set_estimate", &F::set_estimate},
                                                               {"bound", &F::bound},
                                                               {"align_bounds", &F::align_bounds}});
    SizedDirectives<F, const Var&, Number, bool>::def(func, {{"fold_storage", &F::fold_storage}});
    func.def("set_estimates",
             [](F& self, const Ranges& ranges) { self.set_estimates(region_of(ranges), here()); })
        .def("in_",
             [](F& self, Funcs readers) {
                 return readers.empty() ? self.in(here()) : self.in(readers, here());
             })
        .def("clone_in", [](F& self, Funcs readers) { return self.clone_in(readers, here()); })
        .def("pure", [](const F& self) -> Stage { return self; })
        .def("update", [](const F& self, int index) { return self.update(index); });
}

void bind_definitions(FuncClass& func) {
    using F = Func;
    func.def("__init__", [](F* self, const std::vector<Type>& types, int rank,
                            Text name) { new (self) F(types, rank, name, here()); })
        .def("__init__", [](F* self, const Expr& value) { new (self) F(value, here()); })
        .def("__init__", [](F* self, const Buffer<>& buffer) { new (self) F(buffer, here()); })
        .def("name", &F::name)
        .def("defined", &F::defined)
        .def("same_as", &F::same_as)
        .def("updates", &F::num_update_definitions)
        .def("types", [](const F& self) { return self.types(); })
        .def("type", [](const F& self) { return self.type(); })
        .def("dimensions", [](const F& self) { return self.dimensions(); })
        .def("args", [](const F& self) { return self.args(); })
        .def("values", [](const F& self) { return self.values().as_vector(); })
        .def("value", [](const F& self) { return self.value(); })
        .def("update_value", [](const F& self, int i) { return self.update_value(i); })
        .def("update_args", [](const F& self, int i) { return self.update_args(i); })
        .def("update_values",
             [](const F& self, int i) { return self.update_values(i).as_vector(); })
        .def("rvars",
             [](const F& self, int i) {
                 const std::vector<RVar> loops = self.rvars(i);
                 return std::vector<VarOrRVar>(loops.begin(), loops.end());
             })
        .def("output_buffers", [](const F& self) { return self.output_buffers(); })
        .def("at",
             [](const F& self, const std::vector<Operand>& at) { return self.at(at, here()); });
}

}  // namespace

void bind_funcs(nb::module_& module) {
    nb::class_<FuncRef>(module, "FuncRef")
        .def("read", [](const FuncRef& self) -> Expr { return self; })
        .def("read_all", [](const FuncRef& self) { return Tuple(self).as_vector(); })
        .def("assign", &FuncRef::assign)
        .def("assign_component", [](const FuncRef& self, int i, Number value) { self[i] = value; });
    nb::class_<LoopLevel>(module, "LoopLevel")
        .def(nb::init<>())
        .def(nb::init<const Func&, Loop, int>())
        .def_static("root", &LoopLevel::root)
        .def_static("inlined", &LoopLevel::inlined)
        .def("set", &LoopLevel::set)
        .def("stage_index", &LoopLevel::stage_index)
        .def("__str__", &LoopLevel::to_string);
    bind_stage(module);
    FuncClass func(module, "Func");
    bind_definitions(func);
    bind_func_directives(func);
    module.def("refuse_device", [](Text name) { detail::refuse_device(name.c_str(), here()); });
}

}  // namespace tilewright::python
